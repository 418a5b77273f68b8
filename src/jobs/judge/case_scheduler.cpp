#include "jobs/judge/case_scheduler.h"

namespace stockade {

CaseScheduler::CaseScheduler(const CompiledSubmission& submission, size_t jobs, std::function<bool(const Case&)> skips)
    : submission_(submission), own_(submission), skips_(std::move(skips)), lookahead_(16 * jobs) {
  jobs = std::min(jobs, submission.problem->cases.size());
  try {
    while (jobs > 1 && workers_.size() < jobs) workers_.emplace_back([this] { work(); });
  } catch (const std::system_error&) {
    return;  // a host that is short of threads gets fewer jobs
  }
}

CaseScheduler::~CaseScheduler() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  changed_.notify_all();
}

CaseResult CaseScheduler::run(CaseRunner& runner, size_t number) const {
  const Case& wanted = submission_.problem->cases.at(number);
  return skips_ && skips_(wanted) ? CaseResult{.name = wanted.name} : runner.run(wanted);
}

void CaseScheduler::work() {
  const std::vector<Case>& cases = submission_.problem->cases;
  CaseRunner runner(submission_);
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return closed_ || next_ < wanted_ + lookahead_; });
    if (closed_ || next_ >= cases.size()) return;
    const size_t number = next_++;
    lock.unlock();
    CaseResult result = run(runner, number);
    lock.lock();
    done_.emplace(number, std::move(result));
    changed_.notify_all();
  }
}

CaseResult CaseScheduler::take(size_t number) {
  if (workers_.empty()) return run(own_, number);
  std::unique_lock lock(mutex_);
  wanted_ = number;
  next_ = std::max(next_, number);
  changed_.notify_all();
  changed_.wait(lock, [&] { return done_.contains(number); });
  CaseResult result = std::move(done_.at(number));
  done_.erase(done_.begin(), done_.upper_bound(number));
  return result;
}

}  // namespace stockade
