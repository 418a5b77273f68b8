#include "judge/examiner.h"

#include <unistd.h>

#include "json/exact.h"
#include "json/large_json.h"
#include "json/outcome_json.h"
#include "judge/call/harness.h"
#include "languages/retry.h"
#include "protocol/packer.h"

namespace stockade {
namespace {

constexpr size_t longest_message = 16_KiB;
constexpr size_t many_cases = 32;
constexpr size_t cases_worth_warming = 4;

Result<Difference> compare_output(const Case& examined, const Spool& output) {
  const auto against = [&](CaseData::Ending ending) {
    return compare_texts([&] { return examined.answer.open(ending); },
                         [&]() -> Result<std::unique_ptr<Source>> { return output.source(); },
                         examined.comparison);
  };
  Difference difference = TRY(against(CaseData::Ending::newline));
  // An answer that was saved without its final newline may have been meant so.
  if (difference && examined.comparison.exact_spacing && !TRY(against(CaseData::Ending::as_saved)))
    return std::nullopt;
  return difference;
}

}  // namespace

struct Examiner::Pass {
  const Case* examined;
  const CaseData* input;
  const std::vector<File>* feedback;
  CaseResult* result;
  Transcript transcript;
  std::optional<Ruling> ruling;  // none if the program did not end well

  void rule(const Difference& difference) { ruling = {!difference, difference.value_or("")}; }
};

Examiner::Examiner(const Assignment& assignment) : assignment_(assignment) {
  const Problem& problem = *assignment.problem;
  const auto has_files = [](const Case& each) { return !each.files.empty(); };
  works_in_scratch_ = !problem.read_only_workdir || std::ranges::any_of(problem.cases, has_files);
  if (assignment.checker != nullptr)
    checker_limits_ =
        with_allowances(problem.checker_limits.resolve(), *assignment.checker->sources().language);
}

Result<void> Examiner::open_boxes() {
  const Context& context = *assignment_.context;
  // Two boxes take turns, so that one is cleared and made ready while a case runs in the other.
  // A second container would cost more than that saves.
  if (box_ && assignment_.problem->cases.size() >= many_cases && context.policy.image.empty()) {
    box_->get_ready(assignment_.limits);
    std::swap(box_, resting_box_);
  }
  if (!box_) {
    Policy policy = context.policy;
    if (!works_in_scratch_) policy.workdir = program_folder;
    if (context.warm && assignment_.problem->cases.size() >= cases_worth_warming)
      policy.warm = warm_python(*assignment_.program->sources().language, assignment_.limits);
    box_ = TRY(assignment_.program->open_box(*context.backend, std::move(policy), assignment_.limits));
  }
  if (checker_box_ || assignment_.checker == nullptr) return {};

  const auto is_large = [](const Case& each) {
    return each.input.rough_size() + each.answer.rough_size() > largest_memory_file;
  };
  Policy checkers = context.tools_policy();
  if (std::ranges::any_of(assignment_.problem->cases, is_large)) checkers.scratch = Scratch::disk;
  checker_box_ = TRY(assignment_.checker->open_box(*context.backend, std::move(checkers), checker_limits_));
  return {};
}

Run Examiner::start(Pass& pass, Channels channels, const Limits& limits) {
  const Sources& sources = assignment_.program->sources();
  const bool brings_files = works_in_scratch_ && sources.files.size() > 1 && !assignment_.problem->function;
  if (brings_files || !pass.examined->files.empty()) {
    auto files = std::make_unique<Packer>();
    for (const File& file : sources.files) files->add_text(file.name, file.content, file.executable);
    if (!pass.examined->files.empty()) files->add_path(".", pass.examined->files);
    channels.files_in = std::move(files);
  }
  Words arguments = assignment_.arguments;
  std::ranges::copy(pass.examined->arguments, std::back_inserter(arguments));
  if (!assignment_.problem->counts_standard_error) channels.cut_short.insert(STDERR_FILENO);
  if (assignment_.problem->function) channels.cut_short.insert(STDOUT_FILENO);
  pass.transcript = {};
  pass.transcript.attach(channels);
  return box_->start(assignment_.program->command(limits, arguments), limits, std::move(channels));
}

Result<bool> Examiner::ended_well(Pass& pass, Outcome outcome) const {
  CaseResult& result = *pass.result;
  result.outcome = outcome = pass.transcript.added_to(std::move(outcome));
  result.outcome = outcome = TRY(assignment_.program->review(std::move(outcome)));
  if (outcome.status == Status::ok) return true;
  result.verdict = verdict_for(outcome.status);
  result.message = how_it_ended(outcome, assignment_.limits);
  return false;
}

Result<bool> Examiner::runs_well(Pass& pass, Channels channels) {
  channels.on_progress = assignment_.context->on_progress;
  Run run = start(pass, std::move(channels), assignment_.limits);
  return ended_well(pass, run.await(assignment_.context->cancel_fd));
}

Result<void> Examiner::run_checker(Pass& pass, std::unique_ptr<Source> output, Bytes size) {
  const auto check = TRY(Check::prepare(*assignment_.checker, checker_limits_, *assignment_.problem,
                                        *pass.examined, *pass.input, *pass.feedback));
  Channels streams;
  give_file(streams, STDIN_FILENO, std::move(output), size);
  pass.ruling = TRY(
      check->ruling(check->start(*checker_box_, std::move(streams)).await(assignment_.context->cancel_fd)));
  return {};
}

// The output is set aside and read afterwards, so that no slow reader holds the program up.
Result<void> Examiner::run_program(Pass& pass) {
  Spool output(assignment_.context->state_folder);
  Channels channels;
  give_file(channels, STDIN_FILENO, TRY(pass.input->open()), pass.input->rough_size());
  channels.outputs[STDOUT_FILENO] = output.sink();
  if (!TRY(runs_well(pass, std::move(channels)))) return {};
  if (assignment_.checker != nullptr) return run_checker(pass, output.source(), output.size());
  pass.rule(TRY(compare_output(*pass.examined, output)));
  return {};
}

Result<void> Examiner::run_function(Pass& pass) {
  // A right value is about the size of the expected one, and parsing takes many times its size in memory.
  const Context& context = *assignment_.context;
  const Bytes room = assignment_.checker != nullptr
                         ? context.largest_json
                         : std::min(context.largest_json, 1_MiB + (32 * pass.examined->answer.rough_size()));
  Spool envelope(context.state_folder);
  Channels channels;
  give_file(channels, arguments_descriptor, TRY(pass.input->open()), pass.input->rough_size());
  channels.outputs[envelope_descriptor] = envelope.sink();
  if (!TRY(runs_well(pass, std::move(channels)))) return {};
  if (envelope.size() > room) {
    pass.rule("the value is far larger than expected");
    return {};
  }
  Spool returned(context.state_folder);
  TRY(read_envelope(pass, envelope, returned));
  return pass.ruling ? Result<void>() : run_checker(pass, returned.source(), returned.size());
}

Result<void> Examiner::read_envelope(Pass& pass, const Spool& envelope, Spool& for_checker) const {
  const LargeJsonLock lock(envelope.size() + pass.examined->answer.rough_size());
  const auto value = open_envelope(TRY(envelope.text(0, envelope.size())),
                                   assignment_.problem->function.value_or(Signature()),
                                   assignment_.context->most_json_values);
  if (!value) {
    pass.rule(value.error());
    return {};
  }
  const std::string text = to_line(*value);
  if (text.size() <= longest_message) pass.result->returned = text;
  if (assignment_.checker != nullptr) return for_checker.append(text);
  pass.rule(
      compare_values(TRY(parse_exact(pass.examined->answer.text())), *value, pass.examined->comparison));
  return {};
}

Result<void> Examiner::run_dialogue(Pass& pass) {
  const Context& context = *assignment_.context;
  const Limits& own = assignment_.limits;
  Limits checkers = checker_limits_;
  checkers.wall_time = std::max(checkers.wall_time, (patience * own.wall_time) + checkers.cpu_time);
  box_->get_ready(own);  // or the interactor's clock would run while a Pod starts
  const auto check = TRY(Check::prepare(*assignment_.checker, checkers, *assignment_.problem, *pass.examined,
                                        *pass.input, *pass.feedback));
  if (!pair_) pair_.emplace(context.backend->passes_descriptors(), relay_allowance_for(own));
  const auto gives_up = [](const RunPair::Ending& so_far) {
    return so_far.tester_left_first && so_far.tester.exit_code != right_answer_code;
  };
  const auto [solution, interactor, interactor_left_first, solution_wrote] =
      TRY(pair_->run({[&](Channels streams) { return start(pass, std::move(streams), own); },
                      {.on_progress = context.on_progress}},
                     {[&](Channels streams) { return check->start(*checker_box_, std::move(streams)); }},
                     gives_up, context.cancel_fd));

  auto ruling = check->ruling(interactor);
  if (!ruling && ruling.error().kind != ErrorKind::checker_failed) return Failure(ruling.error());
  const bool both_hung =
      solution.status == Status::wall_time_limit && verdict_for(interactor.status) == Verdict::time_limit;
  // What a solution does after it has been given up on is not held against it, nor the reverse.
  if (both_hung || (interactor_left_first && !(ruling && ruling->accepted))) {
    pass.result->outcome = pass.transcript.added_to(solution);
    if (solution.error) TRY(ended_well(pass, solution));
  } else if (!TRY(ended_well(pass, solution))) {
    return {};
  } else if (!ruling && !solution_wrote) {
    ruling = Ruling{.message = "the program ended without writing anything"};
  }
  pass.ruling = TRY(std::move(ruling));
  return {};
}

Result<void> Examiner::examine_passes(const Case& examined, CaseResult& result) {
  const Problem& problem = *assignment_.problem;
  if (problem.setup) {
    if (!proctor_) proctor_.emplace(*assignment_.context, problem, *assignment_.program, assignment_.limits);
    return proctor_->examine(examined, result);
  }
  TRY(open_boxes());
  std::optional<CaseData> later_input;
  std::vector<File> feedback;
  Outcome peak;
  for (size_t count = 1;; ++count) {
    Pass pass{&examined, later_input ? &*later_input : &examined.input, &feedback, &result};
    auto step = problem.function ? &Examiner::run_function : &Examiner::run_program;
    TRY((this->*(problem.interactive ? &Examiner::run_dialogue : step))(pass));
    if (result.outcome) {
      peak.cpu_time = result.outcome->cpu_time = std::max(peak.cpu_time, result.outcome->cpu_time);
      peak.memory = result.outcome->memory = std::max(peak.memory, result.outcome->memory);
    }
    if (!pass.ruling) return {};

    Ruling& ruling = *pass.ruling;
    auto next = ruling.take("nextpass.in");
    if (!next) {
      result.verdict = ruling.accepted ? Verdict::accepted : Verdict::wrong_answer;
      result.message = ruling.message.substr(0, longest_message);
      result.team_message = trim(ruling.take("teammessage.txt").value_or("")).substr(0, longest_message);
      result.points = TRY(points_for(examined, ruling));
      return {};
    }
    if (!ruling.accepted)
      return checker_failure("the checker wrote nextpass.in for an answer that it refused");
    if (count == problem.passes)
      return checker_failure("the checker asked for more than {} passes", problem.passes);
    later_input = CaseData::of_text(std::move(*next));
    feedback = std::move(ruling.feedback);
  }
}

CaseResult Examiner::examine(const Case& examined) {
  CaseResult result;
  std::vector<Error> faults;
  auto done = with_retries(faults, assignment_.context->cancel_fd, [&] {
    result = {.name = examined.name, .points = examined.points_if_failed};
    auto passed = examine_passes(examined, result);
    if (passed) return passed;
    for (auto* box : {&box_, &resting_box_, &checker_box_})
      box->reset();  // one that could not be made stays so
    proctor_.reset();
    return passed;
  });
  result.retried = std::move(faults);
  if (!done) {
    result.verdict = verdict_for(done.error());
    result.message = done.error().message;
    result.error = std::move(done.error());
  }
  return result;
}

}  // namespace stockade
