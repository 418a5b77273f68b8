#include "jobs/judge/run_checker.h"

#include <unistd.h>

#include <cmath>

#include "protocol/packer.h"

namespace stockade::judge {
namespace {

Result<double> number_in(std::string_view file, const std::string& text, double most) {
  const auto number = parse_decimal(trim(text));
  if (!number) return checker_failure("the checker's {} is not a number: '{}'", file, brief(text));
  if (*number < 0 || *number > most * (1 + 1e-9))
    return checker_failure("the checker's {} is {}, outside 0 to {}", file, *number, most);
  return *number;
}

}  // namespace

Result<std::unique_ptr<Check>> Check::prepare(const CompiledProgram& checker, const Limits& limits,
                                              const CheckSpec& spec) {
  auto check = std::make_unique<Check>(checker, limits, spec);
  const CheckerFiles named = files_for(spec.problem->convention);
  auto files = std::make_unique<Packer>();
  const auto add = [&](std::string_view name, Bytes size, std::unique_ptr<Source> content) {
    files->add_source(std::string(name), size, std::move(content));
    check->limits_.disk += room_for(size);
  };
  for (const File& file : spec.problem->checker_files)
    files->add_text(file.name, file.content, file.executable);
  for (const auto& [name, data] : {std::pair(named.input, spec.input), {named.answer, &spec.checked->answer}})
    add(name, TRY(data->exact_size()), TRY(data->open()));
  if (spec.output != nullptr && !named.output.empty())
    add(named.output, spec.output->size(), spec.output->source());
  if (!named.source.empty()) files->add_text(std::string(named.source), std::string(spec.source));
  files->add_folder("feedback");
  for (const File& file : *spec.feedback)
    files->add_text("feedback/" + file.name, file.content, file.executable);
  check->files_ = std::move(files);
  return check;
}

Exec Check::start(Box& box, Channels streams) {
  const Convention convention = spec_.problem->convention;
  const bool is_interactor = spec_.output == nullptr;
  // What an interactor says to a solution is not the checker's log.
  if (is_interactor) limits_.output = std::max(limits_.output, 64_GiB);
  if (!is_interactor && files_for(convention).output.empty())
    give_file(streams, STDIN_FILENO, spec_.output->source(), spec_.output->size());
  transcript_.attach(streams);
  streams.files_in = std::move(files_);
  streams.fetches = {{"feedback", "."}};
  streams.files_out = feedback_.sink();
  Words arguments = arguments_for(convention, *spec_.checked, is_interactor);
  std::ranges::copy(spec_.checked->checker_arguments, std::back_inserter(arguments));
  return box.start(checker_->command(limits_, arguments), limits_, std::move(streams));
}

Result<CheckerResult> Check::decision(Outcome outcome) const {
  outcome = TRY(checker_->review(transcript_.added_to(std::move(outcome))));
  TRY(check_exited("checker", outcome, limits_));
  if (feedback_.is_cut()) return checker_failure("the checker's feedback is larger than its limit");
  return read_decision(spec_.problem->convention, *spec_.checked, outcome,
                       TRY(files_in_archive(feedback_.text())));
}

Result<void> check_exited(std::string_view role, const Outcome& outcome, const Limits& limits) {
  if (const auto limit = outcome.deciding_limit())
    return checker_failure("the {} reached its {} limit of {}", role, name(*limit),
                           format_limit(limits, *limit));
  if (outcome.signal)
    return checker_failure("the {} was killed by signal {}{}", role, *outcome.signal,
                           last_error_line(outcome));
  return {};
}

Result<double> points_for(const Case& checked, CheckerResult& decision) {
  if (decision.points) return *decision.points;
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
