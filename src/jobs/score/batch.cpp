#include "jobs/score/batch.h"

#include <condition_variable>
#include <mutex>

#include "base/poll.h"
#include "base/thread.h"

namespace stockade {
namespace {

namespace json = boost::json;

// Results are written in order, so these wait behind an endless sample while the other jobs go on.
constexpr Bytes most_held = 32_MiB;

// After this many samples in a row, the fault is not a passing one.
constexpr size_t most_faults = 100;

class BatchRunner {
 public:
  BatchRunner(const Batch& batch, Tally& tally)
      : batch_(&batch), tally_(&tally), next_(tally.samples()), done_(tally.samples()) {}

  Result<void> run(uint64_t total) {
    std::vector<std::thread> threads;
    std::unique_lock lock(mutex_);
    while (threads.size() < std::min<uint64_t>(batch_->jobs, total - next_) && !failure_) {
      auto thread = start_thread([this] { work(); });
      if (thread) threads.push_back(std::move(*thread));
      if (!thread) failure_ = std::move(thread.error());
    }
    working_ = threads.size();
    do {
      batch_->on_progress(done_, total);
    } while (!ended_.wait_for(lock, 200ms, [&] { return working_ == 0; }));
    lock.unlock();
    std::ranges::for_each(threads, &std::thread::join);
    if (failure_) return Failure(*failure_);
    return tally_->samples() == total ? batch_->results->finish()
                                      : invalid("the samples changed while they were scored");
  }

 private:
  struct Held {
    size_t task = 0;
    Grade grade;
    std::string line;
  };

  void work() {
    std::unique_lock lock(mutex_);
    Result<bool> going = true;
    while (going && *going) going = step(lock);
    if (!going && !failure_) failure_ = std::move(going.error());
    --working_;
    room_.notify_all();
    ended_.notify_one();
  }

  // Whether there was a sample. The lock is let go only while that is judged.
  Result<bool> step(std::unique_lock<std::mutex>& lock) {
    room_.wait(lock, [&] { return failure_ || held_size_ < most_held; });
    auto sample = failure_ ? std::nullopt : TRY(batch_->samples->next());
    if (!sample) return false;
    const uint64_t number = next_++;
    const size_t task = TRY(with_context(batch_->samples->place(), batch_->problems->task_of(*sample)));
    std::optional<Grade> grade = TRY(batch_->results->next_earlier());
    if (!grade) {
      lock.unlock();
      auto judged = judge(*sample);
      lock.lock();
      grade = TRY(std::move(judged));
      TRY(count_faults(*grade));
    }
    std::string line = ResultsFile::line_for(std::move(*sample), *grade);
    held_size_ += line.size() + sizeof(Held);
    held_.emplace(number, Held{task, std::move(*grade), std::move(line)});
    ++done_;
    TRY(write_in_order());
    return true;
  }

  Result<Grade> judge(const json::object& sample) const {
    auto request = batch_->problems->request_for(sample);
    if (!request && request.error().kind == ErrorKind::checker_failed)
      return Grade{Verdict::judge_error, std::move(request.error())};
    auto grade = batch_->scorer(TRY(std::move(request)));
    if (ready_within(0s, batch_->cancel_fd))
      return Failure(
          {ErrorKind::cancelled, "scoring was interrupted", "The same command goes on from here."});
    return grade;
  }

  Result<void> count_faults(const Grade& grade) {
    faults_ = grade.verdict == Verdict::sandbox_error ? faults_ + 1 : 0;
    if (faults_ < most_faults) return {};
    return with_context(str("gave up after {} faults in a row", faults_),
                 Result<void>(Failure(grade.error.value_or(Error()))));
  }

  // A write that fails may have left half a line, after which nothing may follow.
  Result<void> write_in_order() {
    while (!held_.empty() && held_.begin()->first == tally_->samples()) {
      const Held first = std::move(held_.extract(held_.begin()).mapped());
      TRY(batch_->results->append(first.line));
      tally_->add(first.task, first.grade);
      held_size_ -= first.line.size() + sizeof(Held);
      room_.notify_all();
    }
    return {};
  }

  const Batch* batch_;
  std::mutex mutex_;
  std::condition_variable room_;
  std::condition_variable ended_;
  Tally* tally_;
  std::map<uint64_t, Held> held_;
  Bytes held_size_ = 0;
  uint64_t next_;
  uint64_t done_;
  size_t working_ = 0;
  size_t faults_ = 0;
  std::optional<Error> failure_;
};

}  // namespace

Result<void> score_batch(const Batch& batch, Tally& tally) {
  JsonLines& samples = *batch.samples;
  uint64_t total = 0;
  for (; const auto sample = TRY(samples.next()); ++total)
    TRY(batch.results->audit(*sample, TRY(with_context(samples.place(), batch.problems->task_of(*sample)))));
  if (total == 0) return invalid("there are no samples");
  tally = TRY(batch.results->begin());
  samples.rewind();
  for (uint64_t passed = 0; passed < tally.samples(); ++passed) TRY(samples.next_text());
  return BatchRunner(batch, tally).run(total);
}

}  // namespace stockade
