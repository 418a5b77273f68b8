// The results of a submission's cases, asked for in order. With several jobs, later cases are run ahead of
// the asking, so the report is the same as with one.
#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "jobs/judge/case_runner.h"

namespace stockade {

class CaseScheduler {
 public:
  // `skips`, if given, picks cases that are not to be run.
  CaseScheduler(const CompiledSubmission& submission, size_t jobs, std::function<bool(const Case&)> skips);
  CaseScheduler(const CaseScheduler&) = delete;
  CaseScheduler& operator=(const CaseScheduler&) = delete;
  ~CaseScheduler();

  // Each number must be higher than the last. The cases between are skipped.
  CaseResult take(size_t number);

 private:
  void work();
  CaseResult run(CaseRunner& runner, size_t number) const;

  CompiledSubmission submission_;
  CaseRunner own_;
  std::function<bool(const Case&)> skips_;
  size_t lookahead_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<size_t, CaseResult> done_;
  size_t wanted_ = 0;
  size_t next_ = 0;
  bool closed_ = false;
  std::vector<std::jthread> workers_;  // last, so that they end first
};

}  // namespace stockade
