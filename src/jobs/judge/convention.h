// The ways in which judges call a checker, and read its decision.
#pragma once

#include "jobs/judge/problem.h"
#include "policy/outcome.h"

namespace stockade::judge {

struct CheckerResult {
  bool accepted = false;
  std::string message;
  std::vector<File> feedback;
  std::optional<double> points;  // for the case, where the convention has them

  // Takes a file out of the feedback.
  std::optional<std::string> take(std::string_view name);
};

// The names in a checker's workspace. One that is empty stands for a file that the checker does not get.
struct CheckerFiles {
  std::string_view input;
  std::string_view answer;
  std::string_view output;  // or else that is its standard input
  std::string_view source;  // the submission's
};
CheckerFiles files_for(Convention convention);

// Where testlib's interactor leaves what the checker is to read, in the feedback.
constexpr std::string_view interactor_log = "interactor.out";

Words arguments_for(Convention convention, const Case& checked, bool is_interactor);

// Whether an interactor that has ended so has no more use for the submission.
bool ends_interaction(Convention convention, const Outcome& interactor);

// For a checker that has exited by itself.
Result<CheckerResult> read_decision(Convention convention, const Case& checked, const Outcome& outcome,
                                    std::vector<File> feedback);

// The end of what a program wrote to standard error, in brackets, to follow a message.
std::string last_error_line(const Outcome& outcome);

template <class... Args>
Failure checker_failure(fmt::format_string<const Args&...> message, const Args&... args) {
  return fail(ErrorKind::checker_failed, message, args...)
      .advise("Fix the problem's checker, and judge again.");
}

}  // namespace stockade::judge
