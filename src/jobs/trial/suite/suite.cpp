#include "jobs/trial/suite/suite.h"

#include <sys/file.h>
#include <unistd.h>

#include "base/new_file.h"
#include "base/path.h"
#include "base/poll.h"
#include "formats/outcome_json.h"
#include "jobs/trial/folders.h"
#include "jobs/trial/report.h"
#include "jobs/trial/suite/page.h"
#include "jobs/trial/suite/summary.h"
#include "jobs/trial/workspace/trees.h"
#include "runner/parallel_map.h"
#include "runner/retry.h"

namespace stockade::trial {
namespace {

constexpr std::string_view summary_file = "summary.json";
constexpr std::string_view page_file = "index.html";

// The output folder of a trial is passed over, since an agent may have left a task.toml in its work.
Result<void> add_tasks(const std::string& folder, const std::string& name, int depth,
                       std::vector<TaskFolder>& tasks) {
  Words names = TRY(as_invalid(list_folder(TRY(as_invalid(open_folder(folder))).get())));
  std::ranges::sort(names);
  for (const std::string& each : names) {
    const TaskFolder inner{name.empty() ? each : path_from(name, each), path_from(folder, each)};
    if (each.starts_with('.')) continue;
    if (TRY(checked_lstat(inner.path + "/task.toml")) || is_task(inner.path)) {
      tasks.push_back(inner);
    } else if (depth > 1 && is_folder(inner.path) && !has_trial_report(inner.path)) {
      TRY(add_tasks(inner.path, inner.name, depth - 1, tasks));
    }
  }
  return {};
}

void for_each_in_parallel(size_t count, size_t jobs, const std::function<void(size_t)>& work) {
  const auto task_for = [&](size_t number) {
    return [&work, number](size_t /*thread*/) {
      work(number);
      return true;
    };
  };
  ParallelMap<bool> map({count, task_for, SIZE_MAX}, jobs);
  for (size_t number = 0; number < count; ++number) map.take(number);
}

class Suite {
 public:
  Suite(const Job& job, const SuiteRequest& request)
      : job_(&job), request_(&request), tasks_(request.tasks.size()) {}

  Result<json::object> run() {
    const std::string& out = job_->setup.out;
    const Fd folder = TRY(open_folder(out));
    if (flock(folder.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
      return invalid("--out: another trial is writing to {}", out);
    TRY(check_holds_nothing_else());
    TRY(plan());
    tell_progress();
    for_each_in_parallel(to_do_.size(), request_->jobs, [&](size_t number) { run_attempt(to_do_[number]); });

    results_.erase(std::ranges::remove(results_, Json()).begin(), results_.end());
    json::object summary = summarize(request_->tasks.size(), request_->attempts, std::move(results_));
    TRY(replace_file(path_from(out, summary_file), to_line(summary)));
    TRY(replace_file(path_from(out, page_file), page_for(summary, out)));
    return summary;
  }

 private:
  struct Attempt {
    size_t task = 0;
    size_t number = 0;  // from 1
  };

  // It is prepared by its first attempt, and let go by its last.
  struct TaskState {
    std::mutex mutex;
    std::shared_ptr<const ReadyTask> ready;
    size_t attempts_left = 0;
  };

  std::string place_of(const Attempt& attempt) const {
    return str("{}/{}", request_->tasks[attempt.task].name, attempt.number);
  }
  Json& result_of(const Attempt& attempt) {
    return results_[(attempt.task * request_->attempts) + attempt.number - 1];
  }

  Result<void> check_holds_nothing_else() const {
    const std::string& out = job_->setup.out;
    const std::string single = path_from(out, report_file);
    // A command that named its tasks wrongly has left a report, with nothing in it but that error.
    if (const Json report = json_in(read_setting(single));
        has_trial_report(out) && part_of(report, "/error").is_object() &&
        part_of(report, "/task_digest").is_null() && part_of(report, "/agent").is_null())
      unlink(single.c_str());
    if (lstat_at(single))
      return invalid("--out: {} holds a single trial", out).advise("Name a new or empty folder.");
    for (const auto& [name, start] :
         {std::pair(summary_file, std::string_view(R"({"tasks": )")), {page_file, page_start()}}) {
      const auto text = read_file(path_from(out, name), AT_FDCWD, 4_GiB);
      if (text && !text->starts_with(start))
        return invalid("--out: {} has a {} that no suite made", out, name)
            .advise("Name a new or empty folder.");
    }
    return {};
  }

  // Returns whether the output folder has its score already. A task that has changed since is run again.
  Result<bool> resume(const Attempt& attempt, std::optional<std::string>& digest) {
    const Json report =
        json_in(read_file(str("{}/{}/{}", job_->setup.out, place_of(attempt), report_file), AT_FDCWD, 1_GiB)
                    .value_or(""));
    if (!part_of(report, "/score").is_number()) return false;
    if (text_of(report, "/setup_digest") != job_->setup.digest)
      return invalid("--out: {} has the results of another agent, or of other settings", place_of(attempt))
          .advise("Name a new folder, or give the same command, files and flags.");
    if (!digest) digest = digest_of_task_in(*job_, request_->tasks[attempt.task].path);
    if (text_of(report, "/task_digest") != *digest) return false;
    result_of(attempt) = result_for(report, request_->tasks[attempt.task].name, attempt.number);
    return true;
  }

  // As many tasks as there are jobs are under way at once, so that no job waits for another's build.
  Result<void> plan() {
    results_.resize(tasks_.size() * request_->attempts);
    for (size_t task = 0; task < tasks_.size(); ++task) {
      std::optional<std::string> digest;
      for (size_t number = 1; number <= request_->attempts; ++number) {
        if (TRY(resume({task, number}, digest))) continue;
        to_do_.push_back({task, number});
        ++tasks_[task].attempts_left;
      }
    }
    std::ranges::sort(to_do_, {}, [&](const Attempt& each) {
      return std::tuple(each.task / request_->jobs, each.number, each.task);
    });
    done_ = results_.size() - to_do_.size();
    return {};
  }

  std::shared_ptr<const ReadyTask> ready_task(size_t index, Display& display) {
    TaskState& state = tasks_[index];
    const std::scoped_lock lock(state.mutex);
    const auto unusable = state.ready ? state.ready->why_unusable() : std::nullopt;
    const TaskFolder& folder = request_->tasks[index];
    if (!state.ready || (unusable && unusable->retryable()))
      state.ready = ReadyTask::prepare(*job_, folder.path, folder.name, display);
    return state.ready;
  }

  void run_attempt(const Attempt& which) {
    const int cancel_fd = job_->context.cancel_fd;
    if (ready_within(0s, cancel_fd)) return;
    Display display{.on_step = [&](std::string_view doing) {
      tell_progress(place_of(which), doing.empty() ? "running" : doing);
    }};
    std::shared_ptr<const ReadyTask> ready;
    const auto task = [&]() -> const ReadyTask& { return *(ready = ready_task(which.task, display)); };
    Json report;
    Duration pause = 1s;
    for (size_t count = 1;; ++count, pause *= 8) {
      report = attempt(*job_, path_from(job_->setup.out, place_of(which)), task, display).report;
      if (part_of(report, "/retryable") != true || count == most_attempts || ready_within(pause, cancel_fd))
        break;
    }
    TaskState& state = tasks_[which.task];
    if (const std::scoped_lock lock(state.mutex); --state.attempts_left == 0) state.ready.reset();
    if (text_of(report, "/error/kind") == name(ErrorKind::cancelled)) return;

    std::unique_lock lock(mutex_);
    request_->on_result(result_of(which) =
                            result_for(report, request_->tasks[which.task].name, which.number));
    ++done_;
    lock.unlock();
    tell_progress();
  }

  void tell_progress(std::string_view place = "", std::string_view doing = "") {
    const std::scoped_lock lock(mutex_);
    request_->on_progress(
        str("{} of {} trials{}", done_, results_.size(), place.empty() ? "" : str("; {}: {}", place, doing)));
  }

  const Job* job_;
  const SuiteRequest* request_;
  std::vector<TaskState> tasks_;
  std::vector<Attempt> to_do_;
  std::mutex mutex_;
  json::array results_;  // null for each that is not done
  size_t done_ = 0;
};

json::object check_json(const ReadyTask& ready) {
  json::array lacks;
  for (const Error& error : ready.lacks) lacks.push_back(to_json(error));
  if (ready.check && ready.check->error) lacks.push_back(to_json(ready.check->error));
  json::object object{
      {"task", json_text(ready.name)}, {"usable", lacks.empty()}, {"lacks", lacks}, {"image", ready.image}};
  add_check(object, ready.check);
  return object;
}

}  // namespace

bool is_task(const std::string& folder) {
  return lstat_at(folder + "/task.toml") || lstat_at(folder + "/instruction.md");
}

Result<std::vector<TaskFolder>> find_tasks(const std::string& folder) {
  constexpr int deepest = 4;
  std::vector<TaskFolder> tasks;
  if (is_task(folder)) return std::vector<TaskFolder>{{base_name(folder), folder}};
  TRY(add_tasks(folder, "", deepest, tasks));
  if (tasks.empty()) return invalid("{} has no task.toml, and no folder that has one", folder);
  return tasks;
}

Result<json::object> run_suite(const Job& job, const SuiteRequest& request) {
  return Suite(job, request).run();
}

json::object check_suite(const Job& job, const SuiteRequest& request) {
  json::array checks(request.tasks.size());
  std::mutex mutex;
  for_each_in_parallel(checks.size(), request.jobs, [&](size_t number) {
    if (ready_within(0s, job.context.cancel_fd)) return;
    const TaskFolder& task = request.tasks[number];
    Display display{.on_step = [&](std::string_view doing) {
      const std::scoped_lock lock(mutex);
      request.on_progress(str("{}: {}", task.name, doing));
    }};
    Json check = check_json(*ReadyTask::prepare(job, task.path, task.name, display));
    Redactor(job.setup.private_variables()).redact_within(check);
    const std::scoped_lock lock(mutex);
    request.on_result(checks[number] = std::move(check));
  });
  return {{"tasks", std::move(checks)}};
}

}  // namespace stockade::trial
