// The results of a submission's cases, asked for in order. With several jobs, later cases are run ahead of
// the asking, so the report is the same as with one.
#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "judge/examiner.h"

namespace stockade {

class Docket {
 public:
  // `skips`, if given, picks cases that are not to be run.
  Docket(const Assignment& assignment, size_t jobs, std::function<bool(const Case&)> skips);
  Docket(const Docket&) = delete;
  Docket& operator=(const Docket&) = delete;
  ~Docket();

  // Each number must be higher than the last. The cases between are skipped.
  CaseResult take(size_t number);

 private:
  void work();
  CaseResult examine(Examiner& examiner, size_t number) const;

  Assignment assignment_;
  Examiner own_;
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
