#include "jobs/judge/judge.h"

#include "jobs/judge/call/harness.h"
#include "jobs/judge/case_scheduler.h"
#include "jobs/judge/grading.h"
#include "jobs/judge/python_syntax.h"
#include "languages/missing_features.h"
#include "runner/retry.h"

namespace stockade::judge {
namespace {

Report blank_report(const std::vector<Case>& cases) {
  Report report;
  for (const Case& each : cases) report.cases.push_back({.name = each.name});
  return report;
}

std::string with_token(std::string tests, const std::string& token) {
  for (size_t at = 0; (at = tests.find(token_placeholder, at)) != std::string::npos;)
    tests.replace(at, token_placeholder.size(), token);
  return tests;
}

struct Prepared {
  Sources sources;
  Words arguments;
  bool is_checked_by_running = false;
};

Result<Prepared> prepare(const Problem& problem, Submission submission) {
  const Language& language = *submission.language;
  if (!problem.languages.empty() && !contains(problem.languages, language.package_code))
    return invalid("language: the problem allows only {}, not {}", join(problem.languages, ", "),
                   language.package_code);
  if (const auto rules = problem.language_rules.find(language.package_code);
      rules != problem.language_rules.end() && !rules->second.unsupported.empty())
    return fail(ErrorKind::unsupported, "language: {} is not supported", rules->second.unsupported);
  Sources sources = normalize_sources(language, std::move(submission.files));
  if (!submission.prelude.empty()) add_prelude(sources, submission.prelude);
  if (problem.as<PythonTests>()) return Prepared{std::move(sources)};
  if (const auto* calls = problem.as<FunctionCalls>()) {
    const bool is_checked = is_checked_by_running(sources);
    Words arguments = TRY(add_harness(sources, calls->signature));
    return Prepared{std::move(sources), std::move(arguments), is_checked};
  }
  const std::string own = sources.files.size() == 1 ? sources.files.front().name : "";
  auto included = problem.includes.find(language.package_code);
  if (included == problem.includes.end()) included = problem.includes.find("default");
  if (included != problem.includes.end()) {
    for (File& file : normalize_sources(language, included->second).files) sources.put(std::move(file));
  }
  TRY(choose_entry(sources, submission.entry, own));
  for (const File& file : problem.extra_files) {
    if (contains(sources.units, file.name))
      return invalid("the submission's {} has the name of one of the problem's files", file.name)
          .advise("Rename it.");
    sources.put(file);
  }
  const bool is_checked = is_checked_by_running(sources);
  return Prepared{std::move(sources), {}, is_checked};
}

}  // namespace

Judge::Judge(Context context, const Problem& problem) : context_(std::move(context)), problem_(&problem) {
  std::ranges::copy(problem.secrets, std::back_inserter(context_.box.root.hidden));
}

Result<const CompiledProgram*> Judge::compiled_once(std::string_view role,
                                                    const std::optional<Sources>& sources,
                                                    const Options& options) {
  if (!sources) return nullptr;
  if (!programs_.contains(&*sources)) {
    options.on_step(str("compiling the {}", role));
    programs_.emplace(&*sources, TRY(compile_for_problem(context_, role, *sources)));
  }
  return &programs_.at(&*sources);
}

Result<ProblemPrograms> Judge::programs(const Options& options) {
  ProblemPrograms own;
  own.checker =
      TRY(compiled_once(problem_->log_checker ? "interactor" : "checker", problem_->checker, options));
  own.log_checker = TRY(compiled_once("checker", problem_->log_checker, options));
  own.grader = TRY(compiled_once("grader", problem_->grader, options));
  return own;
}

Limits Judge::limits_for(const Language& language, const Options& options, const StatedLimits& cases) const {
  StatedLimits stated = cases.over(problem_->limits);
  if (const auto rules = problem_->language_rules.find(language.package_code);
      rules != problem_->language_rules.end()) {
    const Limits usual = stated.resolve();
    // A product that is out of range leaves the limit as it was.
    best_effort(
        stated.set(Limit::cpu_time, str("{:.3f}", in_seconds(usual.cpu_time) * rules->second.time_factor)));
    best_effort(stated.set(Limit::memory, str("{:.0f}K", static_cast<double>(usual.memory) / 1_KiB *
                                                             rules->second.memory_factor)));
  }
  return with_language_extras(options.limits.over(stated).resolve(), language);
}

Result<void> Judge::try_to_judge(const Findings& findings, Submission submission, const Options& options,
                                 Report& report) {
  const Limits limits = limits_for(*submission.language, options);
  const bool is_joined = problem_->as<JoinedTests>() != nullptr;
  if (is_joined || problem_->as<PythonTests>()) report.shared_box = is_joined || findings.shared_box;
  report.language = submission.language->name;
  report.limits = limits;
  report.no_loopback = context_.box.network.no_loopback;
  TRY(validate(limits));
  const auto refuse_source = [&](std::string why) {
    report.verdict = Verdict::compile_error;
    report.message = std::move(why);
    grade_as_nothing(*problem_, report);
    return Result<void>();
  };
  Bytes size = 0;
  for (const File& file : submission.files) size += file.content.size();
  if (const Bytes most = problem_->code_limit.value_or(UINT64_MAX); size > most)
    return refuse_source(
        str("the source is {}, above the code limit of {}", format_size(size), format_size(most)));

  const std::string token = is_joined ? random_name() : "";
  std::optional<Language> for_tests;
  if (is_joined) {
    submission.language = &for_tests.emplace(for_run_code(*submission.language));  // which has assertions on
    submission.files.front().content += with_token(problem_->cases.front().input.text(), token);
  }
  const Language& language = *submission.language;
  const bool shows_source = !files_for(problem_->convention).source.empty();
  std::string source = shows_source ? submission.files.front().content : "";
  Prepared prepared = TRY(prepare(*problem_, std::move(submission)));
  const auto compile_sources = [&]() -> Result<std::optional<CompiledProgram>> {
    options.on_step("compiling");
    Compilation compiled = TRY(with_retries(report.compile_retried, context_.cancel_fd, [&] {
      return compile(context_, prepared.sources, problem_->compile_limits);
    }));
    report.compile = std::move(compiled.outcome);
    if (!compiled.program) TRY(check_compiler_knows(prepared.sources, report.compile.value_or(Outcome())));
    return std::move(compiled.program);
  };
  const auto refuse_compiled = [&] {
    const auto limit = report.compile.value_or(Outcome()).deciding_limit();
    return refuse_source(limit ? str("the compiler reached its {} limit", name(*limit)) : "");
  };
  const auto program = problem_->as<PythonTests>() || prepared.is_checked_by_running
                           ? TRY(without_compiling(context_, prepared.sources)).program
                           : TRY(compile_sources());
  if (!program) return refuse_compiled();

  const ProblemPrograms own =
      TRY(with_retries(report.checker_retried, context_.cancel_fd, [&] { return programs(options); }));
  CompiledSubmission compiled{&context_, problem_,           &*program, own,
                              limits,    prepared.arguments, &findings, token};
  compiled.limits_for = [&](const Case& each) { return limits_for(language, options, each.limits); };
  compiled.source = std::move(source);
  if (prepared.is_checked_by_running)
    compiled.check_syntax = [&]() -> Result<bool> { return TRY(compile_sources()).has_value(); };
  return TRY(run_cases(compiled, options, report)) ? Result<void>() : refuse_compiled();
}

Report Judge::judge_knowing(const Findings& findings, Submission submission, const Options& options) {
  Report report = blank_report(problem_->cases);
  if (auto judged = try_to_judge(findings, std::move(submission), options, report); !judged)
    report.fail_with(std::move(judged.error()));
  if (std::ranges::any_of(report.cases, &CaseResult::shared_box)) report.shared_box = true;
  return report;
}

Report Judge::judge(const Submission& submission, const Options& options) {
  const ProblemCheck check{&context_, problem_, &submission, limits_for(*submission.language, options),
                           [&](Submission reference, const Findings& findings) {
                             return judge_knowing(
                                 findings, std::move(reference),
                                 {options.limits, options.jobs, true, nullptr, options.on_step});
                           }};
  auto findings = check_problem(check, 24h);
  if (!findings) return failed_report(std::move(findings.error()), problem_->cases);
  Report report = judge_knowing(*findings, submission, options);

  // The library may have been removed since the reference passed.
  if (findings->is_proven && report.blame() == Blame::program &&
      lacks_library(why_it_failed(to_json(report)))) {
    if (auto again = check_problem(check, 1min); !again) report.fail_with(std::move(again.error()));
  }
  return report;
}

Result<CompiledProgram> compile_for_problem(const Context& context, std::string_view role, Sources sources) {
  Compilation compiled = TRY(with_context(role, compile_through_cache(context, std::move(sources))));
  if (compiled.program) return std::move(*compiled.program);
  const Outcome outcome = compiled.outcome.value_or(Outcome());
  const std::string said = outcome.standard_error.value_or("");
  if (mentions(said, "testlib.h: No such file"))
    return fail(ErrorKind::checker_failed, "the {} needs testlib.h, which the package does not have", role)
        .advise("Put a copy beside its source, or in /usr/local/include.");
  return fail(ErrorKind::checker_failed, "the {} does not compile: {}", role,
              outcome.deciding_limit() ? name(outcome.status) : trim(said).substr(0, 1_KiB))
      .advise("Fix the problem's {}, and judge again.", role);
}

Report failed_report(Error cause, const std::vector<Case>& cases) {
  Report report = blank_report(cases);
  report.fail_with(std::move(cause));
  return report;
}

}  // namespace stockade::judge
