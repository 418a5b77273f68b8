#include "jobs/judge/custom_grader.h"

#include <unistd.h>

#include "jobs/judge/run_checker.h"

namespace stockade::judge {
namespace {

struct VerdictCode {
  std::string_view code;
  Verdict verdict;
};

// The first code of a verdict is the one that a grader is told. The format itself has only four.
constexpr auto verdict_codes = std::to_array<VerdictCode>({{"AC", Verdict::accepted},
                                                           {"WA", Verdict::wrong_answer},
                                                           {"TLE", Verdict::time_limit},
                                                           {"RTE", Verdict::runtime_error},
                                                           {"RTE", Verdict::memory_limit},
                                                           {"RTE", Verdict::output_limit},
                                                           {"MLE", Verdict::memory_limit},
                                                           {"OLE", Verdict::output_limit}});

Result<GroupResult> read_grade(std::string_view output) {
  output = trim(output);
  const std::string_view code = output.substr(0, output.find_first_of(" \t\r\n"));
  const auto* known = std::ranges::find(verdict_codes, code, &VerdictCode::code);
  const auto points = parse_decimal(trim(output.substr(code.size())));
  if (known == verdict_codes.end() || !points)
    return checker_failure("the grader printed '{}', and not a verdict and a score", brief(output));
  return GroupResult{.verdict = known->verdict, .points = *points};
}

Result<GroupResult> try_grader(const Context& context, const CompiledProgram& grader, RunSpec spec) {
  const Limits limits = spec.limits;
  const Outcome outcome = TRY(grader.review(run_in_box(context, std::move(spec)).outcome));
  TRY(check_exited("grader", outcome, limits));
  if (outcome.exit_code != 0)
    return checker_failure("the grader exited with {}{}", outcome.exit_code.value_or(0),
                           last_error_line(outcome));
  return read_grade(outcome.standard_output.value_or(""));
}

}  // namespace

Result<GroupResult> run_grader(const Context& context, const CompiledProgram& grader, const Limits& limits,
                               const Words& flags, std::span<const GroupResult> members) {
  std::string lines;
  for (const GroupResult& member : members) {
    const auto* known = std::ranges::find(verdict_codes, member.verdict, &VerdictCode::verdict);
    lines += str("{} {}\n", known != verdict_codes.end() ? known->code : "WA", member.points);
  }
  RunSpec spec{.box = TRY(grader.box_spec(context.tools_box(), limits)),
               .inputs = grader.inputs(),
               .command = grader.command(limits, flags),
               .limits = limits};
  spec.channels.inputs[STDIN_FILENO] = text_source(std::move(lines));
  auto grade = try_grader(context, grader, std::move(spec));
  if (!grade && grade.error().kind == ErrorKind::checker_failed)
    grade.error().remedy = "Fix the package's grader, and judge again.";
  return grade;
}

}  // namespace stockade::judge
