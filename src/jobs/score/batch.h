// Scores a file of samples, in constant memory. It resumes wherever an earlier attempt stopped.
#pragma once

#include "jobs/score/problem_set.h"
#include "jobs/score/results_file.h"

namespace stockade::score {

// Judges one request, on any thread. It fails only for what would stop every sample.
using Scorer = std::function<Result<Grade>(json::object request)>;

struct Batch {
  JsonLines* samples = nullptr;
  const ProblemSet* problems = nullptr;
  ResultsFile* results = nullptr;
  Scorer scorer;
  size_t jobs = 1;
  int cancel_fd = -1;

  // Called a few times a second. `done` includes samples that wait for an earlier one to be written.
  std::function<void(uint64_t done, uint64_t total)> on_progress;
};

// Every line is checked before any is scored. `tally` counts what is in the results, even after a failure.
Result<void> score_batch(const Batch& batch, Tally& tally);

}  // namespace stockade::score
