// One run of a checker or an interactor, by the ICPC's convention:
//
//   checker INPUT ANSWER FEEDBACK_FOLDER/ [ARGUMENT...] <output     exits 42 for right, 43 for wrong
#pragma once

#include "box/excerpt.h"
#include "jobs/judge/problem.h"
#include "runner/compile.h"

namespace stockade::judge {

struct CheckerResult {
  bool accepted = false;
  std::string message;
  std::vector<File> feedback;

  // Takes a file out of the feedback.
  std::optional<std::string> take(std::string_view name);
};

class Check {
 public:
  // `feedback` is what an earlier pass left.
  static Result<std::unique_ptr<Check>> prepare(const CompiledProgram& checker, const Limits& limits,
                                                const Problem& problem, const Case& checked,
                                                const CaseData& input, const std::vector<File>& feedback);

  // `streams` has its standard input and, for an interactor, its output. The run must not outlive this.
  Exec start(Box& box, Channels streams);

  Result<CheckerResult> decision(Outcome outcome) const;

  Check(const CompiledProgram& checker, const Limits& limits, Bytes largest_feedback)
      : checker_(&checker), limits_(limits), feedback_(std::min(limits.output, largest_feedback)) {}

 private:
  const CompiledProgram* checker_;
  Limits limits_;
  Words arguments_;
  std::unique_ptr<Source> files_;
  CapturedOutput transcript_;
  Excerpt feedback_;
};

constexpr int right_answer_code = 42;
constexpr int wrong_answer_code = 43;

// The points that a case earns by the checker's decision.
Result<double> points_for(const Case& checked, CheckerResult& decision);

template <class... Args>
Failure checker_failure(fmt::format_string<const Args&...> message, const Args&... args) {
  return fail(ErrorKind::checker_failed, message, args...)
      .advise("Fix the problem's checker, and judge again.");
}

}  // namespace stockade::judge
