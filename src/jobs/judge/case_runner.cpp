#include "jobs/judge/case_runner.h"

#include <unistd.h>

#include "formats/exact_json.h"
#include "formats/large_json.h"
#include "formats/outcome_json.h"
#include "jobs/judge/call/harness.h"
#include "jobs/judge/fetched_file.h"
#include "runner/retry.h"

namespace stockade::judge {
namespace {

constexpr size_t longest_message = 16_KiB;

Result<Difference> compare_output(const Case& test_case, const Spool& output) {
  const auto against = [&](CaseData::Ending ending) {
    return compare_texts([&] { return test_case.answer.open(ending); },
                         [&]() -> Result<std::unique_ptr<Source>> { return output.source(); },
                         test_case.comparison);
  };
  Difference difference = TRY(against(CaseData::Ending::newline));
  // An answer that was saved without its final newline may have been meant so.
  if (difference && test_case.comparison.exact_spacing && !TRY(against(CaseData::Ending::as_saved)))
    return std::nullopt;
  return difference;
}

}  // namespace

struct CaseRunner::Pass {
  const Case* test_case;
  const CaseData* input;
  const std::vector<File>* feedback;
  CaseResult* result;
  CapturedOutput transcript;
  std::optional<CheckerResult> decision;  // none if the program did not end well

  void decide(const Difference& difference) { decision = {!difference, difference.value_or("")}; }
};

CaseRunner::CaseRunner(const CompiledSubmission& submission) : submission_(submission) {
  const Problem& problem = *submission.problem;
  const auto has_files = [](const Case& each) { return !each.files.empty(); };
  works_in_scratch_ = !problem.read_only_workdir || std::ranges::any_of(problem.cases, has_files);
  checker_.program = submission.own.checker;
  log_checker_.program = submission.own.log_checker;
}

Result<void> CaseRunner::open_boxes() {
  if (!box_) {
    const Context& context = *submission_.context;
    const CompiledProgram& program = *submission_.program;
    const Problem& problem = *submission_.problem;
    BoxSpec spec = context.box;
    if (!works_in_scratch_) spec.environment.workdir = program_folder;
    // In memory, these files would count against the memory limit.
    if (!problem.input_file.empty() || !problem.output_file.empty()) spec.root.scratch = Scratch::disk;
    if (context.warm) spec.environment.warm = warm_python(*program.sources().language, submission_.limits);
    box_ = open_box(context, TRY(program.box_spec(std::move(spec), submission_.limits)), program.inputs());
  }
  TRY(open_box_of(checker_));
  return open_box_of(log_checker_);
}

Result<void> CaseRunner::open_box_of(Checker& checker) const {
  if (checker.box || checker.program == nullptr) return {};
  const Problem& problem = *submission_.problem;
  const auto is_large = [](const Case& each) {
    return each.input.rough_size() + each.answer.rough_size() > largest_memory_file;
  };
  BoxSpec spec = submission_.context->tools_box();
  if (std::ranges::any_of(problem.cases, is_large)) spec.root.scratch = Scratch::disk;
  checker.limits =
      with_language_extras(problem.checker_limits.resolve(), *checker.program->sources().language);
  checker.box =
      open_box(*submission_.context, TRY(checker.program->box_spec(std::move(spec), checker.limits)),
               checker.program->inputs());
  return {};
}

// Null if the working directory is to start empty.
std::unique_ptr<Packer> CaseRunner::files_to_bring(const Pass& pass) const {
  const Sources& sources = submission_.program->sources();
  const bool brings_files =
      works_in_scratch_ && sources.files.size() > 1 && submission_.problem->as<FunctionCalls>() == nullptr;
  if (!brings_files && pass.test_case->files.empty()) return nullptr;
  auto files = std::make_unique<Packer>();
  for (const File& file : sources.files) files->add_text(file.name, file.content, file.executable);
  if (!pass.test_case->files.empty()) files->add_path(".", pass.test_case->files);
  return files;
}

Exec CaseRunner::start(Pass& pass, Channels channels) {
  Limits limits = submission_.limits;
  if (!submission_.problem->input_file.empty()) limits.disk += room_for(pass.input->rough_size());
  if (!channels.files_in) channels.files_in = files_to_bring(pass);
  Words arguments = submission_.arguments;
  std::ranges::copy(pass.test_case->arguments, std::back_inserter(arguments));
  if (!submission_.problem->counts_standard_error) channels.cut_short.insert(STDERR_FILENO);
  if (submission_.problem->as<FunctionCalls>()) channels.cut_short.insert(STDOUT_FILENO);
  pass.transcript = {};
  pass.transcript.attach(channels);
  return box_->start(submission_.program->command(limits, arguments), limits, std::move(channels));
}

Result<bool> CaseRunner::ended_well(Pass& pass, Outcome outcome) const {
  CaseResult& result = *pass.result;
  result.outcome = outcome = pass.transcript.added_to(std::move(outcome));
  result.outcome = outcome = TRY(submission_.program->review(std::move(outcome)));
  if (outcome.status == Status::ok) return true;
  result.verdict = verdict_for(outcome.status);
  result.message = how_it_ended(outcome, submission_.limits);
  return false;
}

Result<bool> CaseRunner::runs_well(Pass& pass, Channels channels) {
  channels.on_progress = submission_.context->on_progress;
  Exec run = start(pass, std::move(channels));
  return ended_well(pass, run.await(submission_.context->cancel_fd));
}

CheckSpec CaseRunner::check_of(const Pass& pass, const Spool* output) const {
  return {submission_.problem, pass.test_case, pass.input, pass.feedback, submission_.source, output};
}

Result<void> CaseRunner::run_checker(Pass& pass, Checker& checker, const Spool& output) const {
  const auto check = TRY(Check::prepare(*checker.program, checker.limits, check_of(pass, &output)));
  pass.decision = TRY(check->decision(check->start(*checker.box).await(submission_.context->cancel_fd)));
  return {};
}

// The output is set aside and read afterwards, so that no slow reader holds the program up.
Result<void> CaseRunner::run_program(Pass& pass) {
  const Problem& problem = *submission_.problem;
  Spool output(submission_.context->state_folder);
  Channels channels;
  if (problem.input_file.empty()) {
    give_file(channels, STDIN_FILENO, TRY(pass.input->open()), pass.input->rough_size());
  } else {
    auto files = files_to_bring(pass);
    if (!files) files = std::make_unique<Packer>();
    files->add_source(problem.input_file, TRY(pass.input->exact_size()), TRY(pass.input->open()));
    channels.files_in = std::move(files);
  }
  if (problem.output_file.empty()) {
    channels.outputs[STDOUT_FILENO] = output.sink();
    if (!TRY(runs_well(pass, std::move(channels)))) return {};
  } else if (!TRY(writes_output_file(pass, std::move(channels), output))) {
    return {};
  }
  if (checker_.program != nullptr) return run_checker(pass, checker_, output);
  pass.decide(TRY(compare_output(*pass.test_case, output)));
  return {};
}

// If it does not, this decides the case.
Result<bool> CaseRunner::writes_output_file(Pass& pass, Channels channels, Spool& output) {
  const std::string& name = submission_.problem->output_file;
  Spool archive(submission_.context->state_folder);
  channels.fetches = {{name, name}};
  channels.files_out = archive.sink();
  if (!TRY(runs_well(pass, std::move(channels)))) return false;
  const bool is_there =
      TRY(extract_file(archive, [&](const std::string& each) { return each == name; }, output));
  if (!is_there) pass.decide(str("the program left no file named {}", name));
  return is_there;
}

Result<void> CaseRunner::run_joined_tests(Pass& pass) {
  Excerpt end_of_output(0, 64_KiB);
  Channels channels;
  channels.outputs[STDOUT_FILENO] = end_of_output.sink();
  const bool is_ok = TRY(runs_well(pass, std::move(channels)));
  const std::string errors = pass.result->outcome.value_or(Outcome()).standard_error.value_or("");
  if (is_ok) {
    // On a line of its own, which it is not in a program that prints its own source.
    const bool has_token =
        mentions(str("\n{}\n{}\n", end_of_output.text(), errors), str("\n{}\n", submission_.token));
    pass.decide(has_token ? Difference() : "the tests did not run to their end");
  } else if (pass.result->verdict == Verdict::runtime_error && mentions(errors, "ssertion")) {
    pass.decide("an assertion failed");
  }
  return {};
}

Result<void> CaseRunner::run_function(Pass& pass) {
  // A right value is about the size of the expected one, and parsing takes many times its size in memory.
  const Context& context = *submission_.context;
  const Bytes room = checker_.program != nullptr
                         ? context.largest_json
                         : std::min(context.largest_json, 1_MiB + (32 * pass.test_case->answer.rough_size()));
  Spool envelope(context.state_folder);
  Channels channels;
  give_file(channels, arguments_descriptor, TRY(pass.input->open()), pass.input->rough_size());
  channels.outputs[envelope_descriptor] = envelope.sink();
  if (!TRY(runs_well(pass, std::move(channels)))) return {};
  if (envelope.size() > room) {
    pass.decide("the value is far larger than expected");
    return {};
  }
  Spool returned(context.state_folder);
  TRY(check_returned(pass, envelope, returned));
  return pass.decision ? Result<void>() : run_checker(pass, checker_, returned);
}

Result<void> CaseRunner::check_returned(Pass& pass, const Spool& envelope, Spool& for_checker) const {
  const LargeJsonLock lock(envelope.size() + pass.test_case->answer.rough_size());
  const auto value = parse_returned(TRY(envelope.text(0, envelope.size())),
                                    submission_.problem->as<FunctionCalls>()->signature,
                                    submission_.context->most_json_values);
  if (!value) {
    pass.decide(value.error());
    return {};
  }
  const std::string text = to_line(*value);
  if (text.size() <= longest_message) pass.result->returned = text;
  if (checker_.program != nullptr) return for_checker.append(text);
  pass.decide(
      compare_values(TRY(parse_exact(pass.test_case->answer.text())), *value, pass.test_case->comparison));
  return {};
}

Result<void> CaseRunner::run_interactive(Pass& pass) {
  const Context& context = *submission_.context;
  const Limits& own = submission_.limits;
  Limits checkers = checker_.limits;
  checkers.wall_time = std::max(checkers.wall_time, (wall_factor * own.wall_time) + checkers.cpu_time);
  box_->get_ready(own);  // or the interactor's clock would run while a Pod starts
  const auto check = TRY(Check::prepare(*checker_.program, checkers, check_of(pass, nullptr)));
  if (!pair_) pair_.emplace(context.backend->capabilities().passes_descriptors, relay_allowance_for(own));
  pair_->watch_writes();
  const Convention convention = submission_.problem->convention;
  const auto gives_up = [&](const ExecPair::Ending& so_far) {
    return so_far.tester_left_first && ends_interaction(convention, so_far.tester);
  };
  const auto [solution, interactor, interactor_left_first, solution_wrote] =
      TRY(pair_->run({[&](Channels streams) { return start(pass, std::move(streams)); },
                      {.on_progress = context.on_progress}},
                     {[&](Channels streams) { return check->start(*checker_.box, std::move(streams)); }},
                     gives_up, context.cancel_fd));

  auto decision = check->decision(interactor);
  if (!decision && decision.error().kind != ErrorKind::checker_failed) return Failure(decision.error());
  const bool both_hung =
      solution.status == Status::wall_time_limit && verdict_for(interactor.status) == Verdict::time_limit;
  const bool earns =
      decision && (decision->accepted || decision->points > 0) && !ends_interaction(convention, interactor);
  // Whichever side fails first is to blame. What the other does afterwards does not count.
  if (both_hung || (interactor_left_first && !earns)) {
    pass.result->outcome = pass.transcript.added_to(solution);
    if (solution.error) TRY(ended_well(pass, solution));
  } else if (!TRY(ended_well(pass, solution))) {
    return {};
  } else if (!decision && !solution_wrote) {
    decision = CheckerResult{.message = "the program ended without writing anything"};
  }
  CheckerResult& decided = pass.decision.emplace(TRY(std::move(decision)));
  if (log_checker_.program == nullptr || !decided.accepted || decided.points) return {};
  Spool log(context.state_folder);
  TRY(log.append(decided.take(interactor_log).value_or("")));
  return run_checker(pass, log_checker_, log);
}

Result<void> CaseRunner::run_pass(Pass& pass) {
  const Problem& problem = *submission_.problem;
  if (problem.as<JoinedTests>()) return run_joined_tests(pass);
  if (problem.as<FunctionCalls>()) return run_function(pass);
  if (problem.as<Interactive>()) return run_interactive(pass);
  return run_program(pass);
}

Result<void> CaseRunner::run_passes(const Case& test_case, CaseResult& result) {
  const Problem& problem = *submission_.problem;
  if (problem.as<PythonTests>()) {
    if (!tests_)
      tests_.emplace(*submission_.context, problem, *submission_.program, submission_.limits,
                     *submission_.findings);
    return tests_->run(test_case, result);
  }
  TRY(open_boxes());
  std::optional<CaseData> later_input;
  std::vector<File> feedback;
  Outcome peak;
  for (size_t count = 1;; ++count) {
    Pass pass{&test_case, later_input ? &*later_input : &test_case.input, &feedback, &result};
    TRY(run_pass(pass));
    if (result.outcome) {
      peak.cpu_time = result.outcome->cpu_time = std::max(peak.cpu_time, result.outcome->cpu_time);
      peak.memory = result.outcome->memory = std::max(peak.memory, result.outcome->memory);
    }
    if (!pass.decision) return {};

    CheckerResult& decision = *pass.decision;
    auto next = decision.take("nextpass.in");
    if (!next) {
      result.verdict = decision.accepted ? Verdict::accepted : Verdict::wrong_answer;
      result.message = decision.message.substr(0, longest_message);
      result.team_message = trim(decision.take("teammessage.txt").value_or("")).substr(0, longest_message);
      result.points = TRY(points_for(test_case, decision));
      return {};
    }
    if (!decision.accepted)
      return checker_failure("the checker wrote nextpass.in for an answer that it refused");
    if (count == problem.passes)
      return checker_failure("the checker asked for more than {} passes", problem.passes);
    later_input = CaseData::of_text(std::move(*next));
    feedback = std::move(decision.feedback);
  }
}

CaseResult CaseRunner::run(const Case& test_case) {
  const std::string step = "judge: case " + test_case.name;
  const StepTimer timer(step);
  if (const Limits own = submission_.limits_for(test_case); own != submission_.limits) {
    submission_.limits = own;
    box_.reset();  // a runtime is set up for its memory limit
    pair_.reset();
  }
  CaseResult result;
  std::vector<Error> faults;
  auto done = with_retries(faults, submission_.context->cancel_fd, [&] {
    result = {.name = test_case.name, .points = test_case.points_if_failed};
    auto passed = run_passes(test_case, result);
    if (passed) return passed;
    // A box that failed to open never recovers, so the next attempt gets new ones.
    for (auto* box : {&box_, &checker_.box, &log_checker_.box}) box->reset();
    tests_.reset();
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

}  // namespace stockade::judge
