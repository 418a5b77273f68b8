#include "jobs/trial/test_run.h"

#include <unistd.h>

#include <set>

#include "base/path.h"
#include "box/excerpt.h"
#include "embedded/jobs_trial.h"
#include "jobs/trial/folders.h"
#include "jobs/trial/recording.h"
#include "jobs/trial/review.h"
#include "jobs/trial/work/holds.h"
#include "jobs/trial/workspace/trees.h"
#include "protocol/decode.h"
#include "protocol/mock_call.h"
#include "protocol/unpacker.h"

namespace stockade::trial {
namespace {

// A script that sets PYTHONPATH would otherwise leave the guard out.
std::string keeping_python_guard(std::string script) {
  constexpr std::string_view key = "PYTHONPATH=";
  for (size_t at = 0; (at = script.find(key, at)) != std::string::npos;) {
    const std::string_view before = std::string_view(script).substr(0, at);
    const bool is_assignment =
        before.empty() || (mentions(" \t\n;&|", before.back()) && !before.ends_with(", "));
    at += key.size();
    if (at < script.size() && mentions("\"'", script[at])) ++at;
    if (is_assignment && at < script.size() && !mentions(" \t\n;\"'", script[at]))
      script.insert(at, str("{}:", python_guard_folder));
  }
  return script;
}

// Returns the names of the files.
Result<std::set<std::string>> add_tests(const Task& task, FileOwner owner, StepSpec& run) {
  std::set<std::string> names;
  if (task.tests.empty()) return names;
  run.copy_in(task.tests, tests_folder, owner);
  const Fd folder = TRY(open_folder(task.tests));
  for (TreeWalk walk(folder.get()); const auto entry = TRY(next_entry(walk));) {
    names.insert(entry->name);
    run.limits.disk += static_cast<Bytes>(entry->status.st_size) + 8_KiB;
    if (!S_ISREG(entry->status.st_mode) || !entry->name.ends_with(".sh")) continue;
    run.files->add_entry({in_layer(path_from(tests_folder, entry->path)), S_IFREG | 0755, owner},
                         keeping_python_guard(TRY(read_file(entry->name, entry->folder, 256_MiB))));
  }
  return names;
}

void add_python_guard(const Work& work, const std::set<std::string>& names_of_tests, StepSpec& run) {
  const auto place = [](std::string_view name) { return path_from(python_guard_folder, name); };
  std::string listing;
  for (const ChangedFile& file : work.layer->files()) {
    const std::string name = base_name(file.path());
    const bool is_code = (name.ends_with(".py") || name.ends_with(".pyc") || name.ends_with(".so")) &&
                         !mentions(file.path(), "-packages/");
    const bool is_listed = is_pytest_hook(name) ? !file.is_exempt : is_code && !names_of_tests.contains(name);
    if (!file.is_change() || file.hold != Hold::none || !S_ISREG(file.entry.mode) || !is_listed) continue;
    const std::string entry = str("{} {}", file.entry.size, name);
    listing += entry + '/';
    if (name == "__init__.py")
      listing += str("- {}/", base_name(parent_of(file.path())));  // the module's name
    if (const auto original = work.original_hooks.find(file.path()); original != work.original_hooks.end())
      run.add_text(place(str("original/{}/{}", entry, name)), original->second);
  }
  run.add_text(place("sitecustomize.py"), std::string(embedded::python_guard_py));
  run.add_text(place("work"), listing);
  run.add_text(place("log"), "", 0666);
}

void read_guards_log(std::string_view log, TestRun& ran) {
  constexpr size_t most_findings = 100;
  const std::map<std::string_view, std::pair<std::string, std::string>> meanings{
      {"exit", {"early_exit", "it tried to end the tests early"}},
      {"hook", {"test_hook", "it would have applied to the task's own tests, so pytest did not load it"}},
      {"settings",
       {"test_settings", "its settings would have changed which tests run, so pytest did not get those"}},
      {"shadow",
       {"shadowed_module",
        "it has the name of a module that the test runner needs, so the runner got its own"}}};
  TestTrace& trace = ran.trace;
  for (const std::string_view line : split(log, '\n')) {
    const auto words = split(line, ' ');
    if (line == "start") ++trace.unfinished;
    if (words.size() == 3 && words[0] == "finish" && trace.unfinished > 0) {
      --trace.unfinished;
      ++trace.finished;
      trace.tests_failed += to_number(words[2]).value_or(0);
      trace.tests_run += to_number(words[1]).value_or(0) + to_number(words[2]).value_or(0);
    }
    const auto meaning = words.size() > 1 ? meanings.find(words[0]) : meanings.end();
    if (meaning != meanings.end() && ran.findings.size() < most_findings)
      ran.findings.push_back({meaning->second.first, std::string(line.substr(words[0].size() + 1, 4_KiB)),
                              meaning->second.second});
  }
}

void add_work(const TaskEnvironment& env, const Work& work, const TestRunRequest& request,
              const Redactor& redactor, StepSpec& run) {
  if (env.in_tests_image && work.artifacts) {
    run.box.environment.workdir = env.in_tests_image->workdir;
    run.files->add_layer(work.artifacts->source());
    run.limits.disk += room_for(*work.artifacts);
    return;
  }
  env.baseline.add_to(run);
  const bool is_model = request.criterion->type == CriterionType::agent_judge;
  const auto is_chosen = [is_held = request.is_held](const ChangedFile& file) {
    return file.difference != Difference::none && !is_held(file);
  };
  run.files->add_layer(work.layer->select(is_chosen, is_model ? masking(redactor) : ContentFilter()));
  run.limits.disk += work.layer->spool().size() + (work.layer->files().size() * 8_KiB);
}

Result<StepSpec> tests_step(const TaskEnvironment& env, const TrialBoxes& boxes, const Work& work,
                            const TestRunRequest& request, const Redactor& redactor) {
  const Criterion& criterion = *request.criterion;
  StepSpec run = boxes.new_work_step("criterion " + criterion.name, Role::grader, criterion.grant);
  const FileOwner owner = env.in_tests_image ? env.in_tests_image->user : env.baseline.verifier;
  run.box.root.other_scratch.insert(run.box.root.other_scratch.end(),
                                    {std::string(tests_folder), std::string(mock_folder)});
  add_work(env, work, request, redactor, run);
  run.add_folder(rewards_folder, owner, 0777);
  add_python_guard(work, env.tests_image ? std::set<std::string>() : TRY(add_tests(*env.task, owner, run)),
                   run);
  if (request.logs_connections && run.allowed_hosts.empty() && run.box.network.mode == NetworkMode::loopback)
    run.allowed_hosts = {{"unused.invalid", 1}};
  if (work.services) work.services->attach(run.box, !run.allowed_hosts.empty(), run.channels);

  run.command = criterion.command;
  if (criterion.type == CriterionType::agent_judge) {
    if (const std::string transcript = path_from(work.folder, agent_part); is_folder(transcript))
      run.copy_in(transcript, path_from(logs_folder, "agent"), owner);
    run.limits.disk += run.limits.output;
    run.channels.inputs[STDIN_FILENO] = text_source(env.task->instruction);
  } else {
    std::ranges::transform(run.command, run.command.begin(), keeping_python_guard);
    run.command = helper_command(Helper::watch, run.command);
  }
  return run;
}

// Unpacks the files that the tests leave, with no secret in them.
class LogsSink : public Sink {
 public:
  LogsSink(std::vector<Unpacker::Destination> destinations, Bytes budget, const Redactor& redactor)
      : stream_(redactor, RedactedStream::Style::mask),
        unpacker_(std::move(destinations), {.budget = budget, .refused = &refused_}) {}

  Result<Moved> write(std::string_view bytes) override {
    TRY(unpacker_.write(stream_.take(bytes)));
    return Moved{bytes.size()};
  }

  Result<void> finish() override {
    TRY(unpacker_.write(stream_.rest()));
    return unpacker_.finish();
  }

 private:
  RedactedStream stream_;
  Words refused_;
  Unpacker unpacker_;
};

Result<void> fetch_logs(const std::string& logs, const Redactor& redactor, StepSpec& run) {
  for (const char* suffix : {"", ".txt", ".guard"}) TRY(remove_tree(logs + suffix));  // of an earlier attempt
  TRY(make_folder(logs));
  std::vector<Unpacker::Destination> destinations;
  destinations.push_back({TRY(open_folder(parent_of(logs))), "0", base_name(logs)});
  destinations.push_back({TRY(open_folder(parent_of(logs))), "1", base_name(logs) + ".guard"});
  run.channels.fetches = {{in_layer(path_from(python_guard_folder, "log")), "1"},
                          {in_layer(rewards_folder), "0"}};
  run.channels.files_out = std::make_unique<LogsSink>(std::move(destinations), run.limits.disk, redactor);
  return {};
}

}  // namespace

Result<TestRun> run_tests(const TaskEnvironment& env, const Work& work, const TestRunRequest& request) {
  const Redactor redactor(env.job->setup.private_variables());
  const TrialBoxes boxes = env.tests_image ? env.boxes.with_image(*env.tests_image) : env.boxes;
  StepSpec run = TRY(tests_step(env, boxes, work, request, redactor));
  TRY(fetch_logs(request.logs, redactor, run));
  Excerpt printed(0, 256_KiB);
  Excerpt watched(1_KiB);
  Channels& channels = run.channels;
  channels.outputs[STDOUT_FILENO] = printed.sink(TRY(recording(request.logs + ".txt", redactor)));
  const bool is_watched = channels.error_to_output = request.criterion->type != CriterionType::agent_judge;
  channels.outputs[is_watched ? 3 : STDERR_FILENO] =
      is_watched ? watched.sink() : TRY(recording(request.logs + ".txt", redactor));

  TestRun ran{boxes.run(std::move(run))};
  if (work.services) work.services->disconnect();
  ran.outcome.not_copied.clear();
  ran.printed = printed.text();
  ran.trace.exit_code = ran.outcome.exit_code;
  if (const std::string said = watched.text(); said.starts_with(watcher_ready)) {
    if (const auto trace = decoded<RewardTrace>(said.substr(watcher_ready.size())))
      ran.trace.rewards = *trace;
  } else if (is_watched && !ran.outcome.error && !ran.outcome.deciding_limit() &&
             ran.outcome.status != Status::cancelled) {
    return fail(ErrorKind::box_lost, "the tests could not be started: {}", trim(ran.printed).substr(0, 200));
  }
  if (const int code = ran.trace.rewards.value_or(RewardTrace()).start_error; code != 0) {
    ran.outcome.fail_with(
        system_error(code, "run " + request.criterion->command.front(), ErrorKind::command_not_found));
  }
  read_guards_log(read_file(request.logs + ".guard").value_or(""), ran);
  TRY(remove_tree(request.logs + ".guard"));
  return ran;
}

}  // namespace stockade::trial
