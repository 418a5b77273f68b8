#include "jobs/judge/run_checker.h"

#include <unistd.h>

#include <cmath>

#include "protocol/packer.h"

namespace stockade::judge {
namespace {

// A container serves only runs with the same disk limit, so room for a case is added in large steps.
constexpr Bytes disk_step = 64_MiB;

std::string last_line(const Outcome& outcome) {
  const std::string text = outcome.standard_error.value_or("");
  const auto lines = split(text, '\n');
  return lines.empty() ? "" : str(" ({})", trim(lines.back()).substr(0, 300));
}

Result<double> number_in(std::string_view file, const std::string& text, double most) {
  const auto number = parse_decimal(trim(text));
  if (!number) return checker_failure("the checker's {} is not a number: '{}'", file, brief(text));
  if (*number < 0 || *number > most * (1 + 1e-9))
    return checker_failure("the checker's {} is {}, outside 0 to {}", file, *number, most);
  return *number;
}

}  // namespace

std::optional<std::string> CheckerResult::take(std::string_view name) {
  const auto file = std::ranges::find(feedback, name, &File::name);
  if (file == feedback.end()) return std::nullopt;
  std::string content = std::move(file->content);
  feedback.erase(file);
  return content;
}

Result<std::unique_ptr<Check>> Check::prepare(const CompiledProgram& checker, const Limits& limits,
                                              const Problem& problem, const Case& checked,
                                              const CaseData& input, const std::vector<File>& feedback) {
  auto check = std::make_unique<Check>(checker, limits, problem.largest_feedback);
  auto files = std::make_unique<Packer>();
  for (const auto& [name, data] : {std::pair("case.in", &input), {"case.ans", &checked.answer}}) {
    const Bytes size = TRY(data->exact_size());
    files->add_source(name, size, TRY(data->open()));
    check->limits_.disk += ((size / disk_step) + 1) * disk_step;
    check->arguments_.push_back(str("/box/{}", name));
  }
  files->add_folder("feedback");
  for (const File& file : feedback) files->add_text("feedback/" + file.name, file.content, file.executable);
  check->files_ = std::move(files);
  check->arguments_.emplace_back("/box/feedback/");
  std::ranges::copy(checked.checker_arguments, std::back_inserter(check->arguments_));
  return check;
}

Exec Check::start(Box& box, Channels streams) {
  // What an interactor says to a solution is not the checker's log.
  if (streams.outputs.contains(STDOUT_FILENO)) limits_.output = std::max(limits_.output, 64_GiB);
  transcript_.attach(streams);
  streams.files_in = std::move(files_);
  streams.fetches = {{"feedback", "."}};
  streams.files_out = feedback_.sink();
  return box.start(checker_->command(limits_, arguments_), limits_, std::move(streams));
}

Result<CheckerResult> Check::decision(Outcome outcome) const {
  outcome = TRY(checker_->review(transcript_.added_to(std::move(outcome))));
  if (const auto limit = outcome.deciding_limit())
    return checker_failure("the checker reached its {} limit of {}", name(*limit),
                           format_limit(limits_, *limit));
  if (outcome.signal)
    return checker_failure("the checker was killed by signal {}{}", *outcome.signal, last_line(outcome));
  const int code = outcome.exit_code.value_or(0);
  if (code != right_answer_code && code != wrong_answer_code)
    return checker_failure("the checker exited with {}, and not with 42 or 43{}", code, last_line(outcome));
  if (feedback_.is_cut()) return checker_failure("the checker's feedback is larger than its limit");

  CheckerResult decision{.accepted = code == right_answer_code,
                         .feedback = TRY(files_in_archive(feedback_.text()))};
  const auto message = std::ranges::find(decision.feedback, "judgemessage.txt", &File::name);
  if (message != decision.feedback.end()) decision.message = trim(message->content);
  if (decision.message.empty() && !decision.accepted)
    decision.message = trim(outcome.standard_error.value_or(""));
  return decision;
}

Result<double> points_for(const Case& checked, CheckerResult& decision) {
  const auto score = decision.take("score.txt");
  const auto multiplier = decision.take("score_multiplier.txt");
  const ScoreFile rule = checked.score_file;
  if (!decision.accepted && (score || multiplier) &&
      (rule == ScoreFile::bounded || rule == ScoreFile::required))
    return checker_failure("the checker gave a score to an answer that it rejected");
  if (!decision.accepted) return checked.points_if_failed;
  if (rule == ScoreFile::ignored || (!score && !multiplier && rule != ScoreFile::required))
    return checked.points;
  if (rule == ScoreFile::forbidden)
    return checker_failure("the checker gave a score, where the package allows none");
  if (multiplier) {
    if (score || rule != ScoreFile::bounded)
      return checker_failure(
          "the checker wrote score_multiplier.txt beside score.txt, or for a case with no maximum");
    return checked.points * TRY(number_in("score_multiplier.txt", *multiplier, 1));
  }
  if (!score) return checker_failure("the checker wrote no score.txt, which a group with no maximum needs");
  if (const auto any = parse_decimal(trim(*score)); any && rule == ScoreFile::optional) return *any;
  return number_in("score.txt", *score, rule == ScoreFile::bounded ? checked.points : HUGE_VAL);
}

}  // namespace stockade::judge
