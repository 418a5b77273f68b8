#include "jobs/judge/python_test_runner.h"

#include <unistd.h>

#include "base/path.h"
#include "box/exec_pair.h"
#include "embedded/jobs_judge.h"
#include "formats/outcome_json.h"
#include "formats/sha256.h"
#include "jobs/judge/one_process.h"
#include "jobs/judge/tests_report.h"
#include "protocol/encode.h"

namespace stockade::judge {
namespace {

// As the Python files in python_tests/ have them.
constexpr int incoming_descriptor = 3;
constexpr int outgoing_descriptor = 4;
constexpr int report_descriptor = 5;

constexpr size_t longest_report = 1_MiB;

constexpr const char* starter = "stockade_start.py";

// In the order in which they import each other.
const std::vector<File>& harness_files() {
  static const std::vector<File> files{
      {"stockade_values.py", std::string(embedded::stockade_values_py)},
      {"stockade_errors.py", std::string(embedded::stockade_errors_py)},
      {"stockade_peer.py", std::string(embedded::stockade_peer_py)},
      {"stockade_report.py", std::string(embedded::stockade_report_py)},
      {"stockade_datasets.py", std::string(embedded::stockade_datasets_py)},
      {"stockade_candidate.py", std::string(embedded::stockade_candidate_py)},
      {"stockade_remote.py", std::string(embedded::stockade_remote_py)},
      {"stockade_handlers.py", std::string(embedded::stockade_handlers_py)},
      {"stockade_runners.py", std::string(embedded::stockade_runners_py)},
      {"stockade_tests.py", std::string(embedded::stockade_tests_py)},
      {starter, std::string(embedded::stockade_start_py), true}};
  return files;
}

Result<BoxPool::Lease> open_harness_box(const Context& context, const Language& language,
                                        const Limits& limits) {
  BoxSpec spec = TRY(interpreter_box(context, language, limits));
  spec.root.inputs = program_folder;
  for (const File& file : harness_files()) {
    if (auto& warm = spec.environment.warm; warm)
      warm->modules.push_back(path_from(program_folder, file.name));
  }
  return open_box(context, std::move(spec), {archive_of(harness_files()), "the harness of Python tests"});
}

// Whatever the candidate may return, the tests have room to read.
Limits limits_for_tests(const Limits& candidates) {
  const Limits usual;
  Limits limits = candidates;
  limits.cpu_time = std::max(limits.cpu_time, usual.cpu_time);
  limits.wall_time = (wall_factor * limits.wall_time) + limits.cpu_time;
  limits.memory = std::max(limits.memory, usual.memory);
  return limits;
}

// What the two print is dropped beyond an excerpt, and the tests limit each message by itself.
Limits without_output_limit(Limits limits) {
  limits.output = no_limits.output;
  return limits;
}

Exec start_harness(Box& box, const Language& language, const Limits& limits, const Words& arguments,
                   Channels channels) {
  Words command = fill_in(language.run, {limits, starter});
  command.insert(command.end(), arguments.begin(), arguments.end());
  return box.start(std::move(command), without_output_limit(limits), std::move(channels));
}

template <class... Args>
Failure tests_failure(fmt::format_string<const Args&...> message, const Args&... args) {
  return fail(ErrorKind::checker_failed, message, args...)
      .advise("Fix the problem's tests, and judge again.");
}

}  // namespace

struct PythonTestRunner::TestRun {
  Outcome candidate;
  std::optional<Outcome> tests;  // if they had a box of their own
  TestsReport report;
};

PythonTestRunner::PythonTestRunner(const Context& context, const Problem& problem,
                                   const CompiledProgram& candidate, const Limits& limits,
                                   const Findings& findings)
    : context_(&context),
      problem_(&problem),
      candidate_(&candidate),
      findings_(&findings),
      limits_(limits),
      tests_limits_(limits_for_tests(limits)) {}

Channels PythonTestRunner::channels_for_tests(const Case& test, const std::string& token,
                                              Excerpt& report) const {
  const PythonTests& tests = *problem_->as<PythonTests>();
  const auto number = static_cast<size_t>(&test - problem_->cases.data());
  const Json notes =
      findings_->is_reference ? Json() : json_text(findings_->is_proven ? findings_->notes.at(number) : "");
  std::string job = to_line(json::object{{"names", json_texts(tests.names)},
                                         {"setup", tests.setup},
                                         {"test", test.input.text()},
                                         {"output_limit", limits_.output},
                                         {"token", token},
                                         {"notes", notes},
                                         {"proven", findings_->is_proven}});
  const Bytes size = job.size();
  Channels channels;
  give_file(channels, STDIN_FILENO, text_source(std::move(job)), size);
  channels.outputs[report_descriptor] = report.sink();
  return channels;
}

Result<PythonTestRunner::TestRun> PythonTestRunner::run_pair(const Case& test) {
  const Sources& sources = candidate_->sources();
  const Language& language = *sources.language;
  if (!tests_box_) tests_box_ = TRY(open_harness_box(*context_, language, tests_limits_));
  // Or one's clock would run while the other's container starts.
  candidates_box_->get_ready(without_output_limit(limits_));
  tests_box_->get_ready(without_output_limit(tests_limits_));

  CapturedOutput transcript;
  Channels candidates{.files_in = archive_of(sources.files)};
  candidates.on_progress = context_->on_progress;
  transcript.attach(candidates);
  Words arguments{"stockade_candidate", path_from(context_->box.root.workspace, sources.files.front().name)};
  std::ranges::remove_copy(problem_->as<PythonTests>()->names, std::back_inserter(arguments), "*");

  const std::string token = random_name();
  Excerpt report(longest_report);
  CapturedOutput tests_transcript;
  Channels tests = channels_for_tests(test, token, report);
  tests_transcript.attach(tests);

  const auto gives_up = [&](const ExecPair::Ending&) {
    const TestsReport so_far = read_report(report.text(), token, false);
    return !so_far.is_listening || so_far.conclusion == Conclusion::flooded;
  };
  ExecPair pair(context_->backend->capabilities().passes_descriptors, relay_allowance_for(limits_));
  ExecPair::Ending ending = TRY(pair.run(
      {[&](Channels own) {
         return start_harness(*candidates_box_, language, limits_, arguments, std::move(own));
       },
       std::move(candidates), incoming_descriptor, outgoing_descriptor},
      {[&](Channels own) {
         return start_harness(*tests_box_, language, tests_limits_, {"stockade_tests"}, std::move(own));
       },
       std::move(tests), incoming_descriptor, outgoing_descriptor},
      gives_up, context_->cancel_fd));
  Outcome tester = TRY(candidate_->review(tests_transcript.added_to(std::move(ending.tester))));
  return TestRun{transcript.added_to(std::move(ending.submission)), std::move(tester),
                 read_report(report.text(), token, false)};
}

Result<PythonTestRunner::TestRun> PythonTestRunner::run_together(const Case& test) {
  const Sources& sources = candidate_->sources();
  const std::string token = random_name();
  Excerpt report(longest_report);
  CapturedOutput transcript;
  Channels channels = channels_for_tests(test, token, report);
  channels.files_in = archive_of(sources.files);
  channels.on_progress = context_->on_progress;
  transcript.attach(channels);
  const Words arguments{"stockade_tests",
                        path_from(context_->box.root.workspace, sources.files.front().name)};
  Outcome outcome =
      start_harness(*candidates_box_, *sources.language, limits_, arguments, std::move(channels))
          .await(context_->cancel_fd);
  return TestRun{TRY(candidate_->review(transcript.added_to(std::move(outcome)))), std::nullopt,
                 read_report(report.text(), token, true)};
}

// Once the tests listen, whatever happens to them may be the candidate's doing, and so counts against it.
Result<void> PythonTestRunner::decide(const Case& test, const TestRun& run, CaseResult& result) const {
  const auto& [is_listening, conclusion, detail] = run.report;
  const Outcome& tests = run.tests ? *run.tests : run.candidate;
  if (conclusion == Conclusion::broken) return tests_failure("the tests are broken: {}", detail);
  if (!is_listening)
    return tests_failure("the tests ended before their first call: {}",
                         tests.deciding_limit() ? how_it_ended(tests, tests_limits_) : first_words(tests));

  // Only the tests can see that a value is too large, and the candidate is then cancelled.
  Outcome ended = run.candidate;
  if (conclusion == Conclusion::flooded && ended.blame() != Blame::infrastructure) {
    ended.status = Status::output_limit;
    ended.limits_hit.push_back(Limit::output);
    ended.truncated = true;
    ended.error.reset();
  }
  const Outcome& outcome =
      result.outcome.emplace(run.tests ? TRY(candidate_->review(std::move(ended))) : std::move(ended));

  const auto give = [&](Verdict verdict, std::string_view message) {
    result.verdict = verdict;
    result.message = message;
    result.points = verdict == Verdict::accepted ? test.points : test.points_if_failed;
    return Result<void>();
  };
  if (conclusion == Conclusion::refused && !outcome.deciding_limit()) return give(Verdict::compile_error, "");
  if (outcome.status != Status::ok) return give(verdict_for(outcome.status), how_it_ended(outcome, limits_));
  if (tests.deciding_limit())
    return give(verdict_for(tests.status), "the test " + how_it_ended(tests, tests_limits_));
  if (!conclusion) return give(Verdict::wrong_answer, "the test did not run to its end");
  if (conclusion == Conclusion::late) return give(Verdict::time_limit, detail);
  if (conclusion != Conclusion::passed)
    return give(conclusion == Conclusion::raised ? Verdict::runtime_error : Verdict::wrong_answer, detail);
  if (findings_->is_reference) result.notes = detail;
  return give(Verdict::accepted, "");
}

Result<void> PythonTestRunner::run(const Case& test, CaseResult& result) {
  if (!candidates_box_)
    candidates_box_ = TRY(open_harness_box(*context_, *candidate_->sources().language, limits_));
  if (findings_->shared_box) return decide(test, TRY(run_together(test)), result);

  const TestRun run = TRY(run_pair(test));
  const auto& [is_listening, conclusion, detail] = run.report;
  const bool has_failed = conclusion == Conclusion::failed || conclusion == Conclusion::raised;
  const std::string_view sign =
      has_failed && !findings_->is_proven && !findings_->is_reference ? sign_of_one_process(*problem_) : "";
  if (sign.empty() && (conclusion != Conclusion::uncrossed || findings_->is_reference))
    return decide(test, run, result);

  if (problem_->as<PythonTests>()->box != TestsBox::automatic) {
    return fail(ErrorKind::checker_failed, "the test failed, but it needs the solution's own process: {}",
                sign.empty() ? detail : str("it uses {}", trim(sign)))
        .advise("Set tests_box to shared or auto.");
  }
  result.shared_box = true;
  return decide(test, TRY(run_together(test)), result);
}

const std::string& python_harness_digest() {
  static const std::string digest = sha256(encoded(harness_files()));
  return digest;
}

std::string why_tests_start_cold(const Context& context, const Language& language, const Limits& limits) {
  const auto box = open_harness_box(context, language, limits);
  return box ? (*box)->why_cold() : box.error().message;
}

}  // namespace stockade::judge
