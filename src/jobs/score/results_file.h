// The file of results, which is also the record of how far a batch has come.
//
// It always holds the results of the first samples, and perhaps a torn line. To score unscored samples again,
// a new file is written as FILE.partial, and replaces it at the end. FILE.inputs records what was scored.
#pragma once

#include "formats/json_lines.h"
#include "jobs/score/tally.h"

namespace stockade::score {

class ResultsFile {
 public:
  // Locked for as long as it lives. It refuses results of other `inputs`, which are digests by their names.
  // It never writes over `sources`, the files that the batch reads.
  static Result<ResultsFile> open(const std::string& path, const json::object& inputs, const Words& sources);

  // Whether it has results from a release with other defaults. This is true only the first time.
  bool had_other_defaults() const { return had_other_defaults_; }

  // First, for each sample in order: checks that what is stored in its place is its result.
  Result<void> audit(const json::object& sample, size_t task);

  // Then once. The tally is of the samples that need no more writing.
  Result<Tally> begin();

  // Then, for each of the rest in order: its score from before, if it has one.
  Result<std::optional<Grade>> next_earlier();

  static std::string line_for(json::object sample, const Grade& grade);
  Result<void> append(std::string_view lines);

  // When every sample has its line.
  Result<void> finish();

 private:
  struct Stored {
    std::optional<JsonLines> lines;
    Tally tally;
    Bytes size = 0;

    Result<void> audit(const json::object& sample, size_t task);
  };

  Result<void> check_side_files(const Words& sources) const;
  Result<void> check_and_record_inputs(const json::object& inputs);
  std::string inputs_path() const { return path_ + ".inputs"; }
  std::string partial_path() const { return path_ + ".partial"; }

  std::string path_;
  Fd lock_;
  Stored whole_;
  Stored partial_;
  bool rewriting_ = false;
  bool had_other_defaults_ = false;
  Fd writer_;
};

}  // namespace stockade::score
