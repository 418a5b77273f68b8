#include "jobs/judge/convention.h"

#include <cmath>

#include "jobs/judge/testlib_report.h"

namespace stockade::judge {
namespace {

constexpr int right_answer_code = 42;
constexpr int wrong_answer_code = 43;

bool is_icpc(Convention convention) {
  return convention == Convention::icpc || convention == Convention::hydro_kattis;
}

// Python and Java exit with 1 after an uncaught exception, and in several conventions that is a verdict.
Result<void> check_did_not_throw(const Outcome& outcome) {
  const std::string errors = '\n' + outcome.standard_error.value_or("");
  constexpr auto signs = names("\nTraceback (most recent call last):", "\nException in thread \"main\"");
  if (outcome.exit_code == 1 && std::ranges::any_of(signs, [&](auto sign) { return mentions(errors, sign); }))
    return checker_failure("the checker ended with an exception{}", last_error_line(outcome));
  return {};
}

// Anything less than `full` is a wrong answer, which still earns its share of the case's points.
Result<void> award(CheckerResult& result, const Case& checked, double given, double full) {
  constexpr double slack = 1e-9;
  if (given < 0 || given > full * (1 + slack))
    return checker_failure("the checker gave a score of {}, outside 0 to {}", given, full);
  result.accepted = given >= full * (1 - slack);
  result.points = result.accepted ? checked.points : checked.points * given / full;
  return {};
}

Result<void> award_whole_points(CheckerResult& result, const Case& checked, double given, double full) {
  TRY(award(result, checked, given, full));
  if (!result.accepted) result.points = std::floor(result.points.value_or(0) + 1e-9);
  return {};
}

Result<double> score_in(std::string_view text) {
  if (const auto score = parse_decimal(trim(text))) return *score;
  return checker_failure("the checker's score is not a number: '{}'", brief(text));
}

Result<void> read_icpc(Convention convention, const Case& checked, const Outcome& outcome,
                       CheckerResult& result) {
  const int code = outcome.exit_code.value_or(0);
  if (code != right_answer_code && code != wrong_answer_code)
    return checker_failure("the checker exited with {}, and not with 42 or 43{}", code,
                           last_error_line(outcome));
  result.accepted = code == right_answer_code;
  const auto message = std::ranges::find(result.feedback, "judgemessage.txt", &File::name);
  if (message != result.feedback.end()) result.message = trim(message->content);
  if (result.message.empty() && !result.accepted) result.message = trim(outcome.standard_error.value_or(""));
  if (convention == Convention::icpc || result.accepted) return {};
  // In Hydro, it is a rejected answer that may have a score.
  if (const auto score = result.take("score.txt"))
    TRY(award(result, checked, TRY(score_in(*score)), checked.points));
  result.accepted = false;
  return {};
}

Result<void> award_as_polygon(CheckerResult& result, const Case& checked, double given) {
  if (checked.score_file == ScoreFile::forbidden)
    return checker_failure("the checker gave {} points, and the package's tests have none", given);
  if (checked.score_file != ScoreFile::optional && checked.points > 0)
    return award(result, checked, given, checked.points);
  result.accepted = given > 0;  // there is no maximum to hold it to
  result.points = checked.score_file == ScoreFile::optional ? given : 0;
  return {};
}

Result<void> read_testlib(Convention convention, const Case& checked, const Outcome& outcome,
                          CheckerResult& result) {
  using enum TestlibReport::Kind;
  const int code = outcome.exit_code.value_or(0);
  const TestlibReport report = read_testlib_report(code, outcome.standard_error.value_or(""));
  if (!report.has_verdict_line) TRY(check_did_not_throw(outcome));
  if (report.kind == failed)
    return checker_failure("the checker failed, with exit code {}{}", code, last_error_line(outcome));
  result.accepted = report.kind == ok;
  result.message = report.message;

  if (report.kind == ok || report.kind == wrong) return {};
  // Hydro takes a number above 1 for a percentage.
  if (convention == Convention::hydro_testlib)
    return award_whole_points(result, checked, report.amount, report.amount > 1 ? 100 : 1);
  if (report.kind == partial)
    return fail(ErrorKind::checker_failed,
                "the checker used _pc, which is not supported in a Polygon package")
        .advise("Give points with quitp, since judges differ on what _pc is worth.");
  return convention == Convention::polygon ? award_as_polygon(result, checked, report.amount)
                                           : award(result, checked, report.amount, 100);
}

Result<void> read_score(Convention convention, const Case& checked, const Outcome& outcome,
                        CheckerResult& result) {
  if (outcome.exit_code != 0)
    return checker_failure("the checker exited with {}{}", outcome.exit_code.value_or(0),
                           last_error_line(outcome));
  if (convention == Convention::syzoj) {
    result.message = trim(outcome.standard_error.value_or(""));
    return award_whole_points(result, checked, TRY(score_in(outcome.standard_output.value_or(""))), 100);
  }
  result.message = trim(result.take("message").value_or(""));
  return award_whole_points(result, checked, TRY(score_in(result.take("score").value_or(""))),
                            checked.points);
}

Result<void> read_exit_code(const Outcome& outcome, CheckerResult& result) {
  TRY(check_did_not_throw(outcome));
  result.accepted = outcome.exit_code == 0;
  result.message = trim(outcome.standard_output.value_or(""));
  return {};
}

}  // namespace

std::optional<std::string> CheckerResult::take(std::string_view name) {
  const auto file = std::ranges::find(feedback, name, &File::name);
  if (file == feedback.end()) return std::nullopt;
  std::string content = std::move(file->content);
  feedback.erase(file);
  return content;
}

CheckerFiles files_for(Convention convention) {
  if (is_icpc(convention)) return {"case.in", "case.ans"};
  if (convention == Convention::syzoj) return {"input", "answer", "user_out", "code"};
  return {"input", "answer", "user_out", convention == Convention::hydro_testlib ? "user_code" : ""};
}

Words arguments_for(Convention convention, const Case& checked, bool is_interactor) {
  const CheckerFiles files = files_for(convention);
  const std::string feedback = "/box/feedback/";
  const std::string input = str("/box/{}", files.input);
  const std::string answer = str("/box/{}", files.answer);
  const std::string output =
      is_interactor ? str("{}{}", feedback, interactor_log) : str("/box/{}", files.output);
  switch (convention) {
    case Convention::icpc:
    case Convention::hydro_kattis: return {input, answer, feedback};
    case Convention::polygon:
    case Convention::polygon_percent:
    case Convention::hydro_testlib: return {input, output, answer};
    case Convention::hustoj: return {input, answer, output};
    case Convention::qduoj: return {input, output};
    case Convention::lemon:
      return {input, output, answer, str("{:g}", checked.points), feedback + "score", feedback + "message"};
    case Convention::syzoj: break;
  }
  return {};
}

bool ends_interaction(Convention convention, const Outcome& interactor) {
  if (is_icpc(convention)) return interactor.exit_code != right_answer_code;
  return interactor.exit_code != 0 && interactor.exit_code != testlib_points_code;
}

Result<CheckerResult> read_decision(Convention convention, const Case& checked, const Outcome& outcome,
                                    std::vector<File> feedback) {
  CheckerResult result{.feedback = std::move(feedback)};
  switch (convention) {
    case Convention::icpc:
    case Convention::hydro_kattis: TRY(read_icpc(convention, checked, outcome, result)); break;
    case Convention::polygon:
    case Convention::polygon_percent:
    case Convention::hydro_testlib: TRY(read_testlib(convention, checked, outcome, result)); break;
    case Convention::hustoj:
    case Convention::qduoj: TRY(read_exit_code(outcome, result)); break;
    case Convention::lemon:
    case Convention::syzoj: TRY(read_score(convention, checked, outcome, result)); break;
  }
  return result;
}

std::string last_error_line(const Outcome& outcome) {
  const std::string text = outcome.standard_error.value_or("");
  const auto lines = split(text, '\n');
  return lines.empty() ? "" : str(" ({})", trim(lines.back()).substr(0, 300));
}

}  // namespace stockade::judge
