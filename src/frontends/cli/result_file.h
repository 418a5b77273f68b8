// Where `--result` goes.
#pragma once

#include "base/fd.h"
#include "config/options.h"

namespace stockade::cli {

class ResultFile {
 public:
  // Checks that the file can be written. With no path, nothing will be.
  static Result<ResultFile> prepare(const std::optional<std::string>& path);

  // Removes an old result, which must not pass for this one if we are killed. If the file is also an input of
  // the run, that is an error, and it is never written.
  Result<void> remove_old(const Options& options);

  Result<void> write(const json::object& result);

 private:
  // A plain file is replaced at the end, so a reader never sees half a result, nor one that the program wrote
  // through a writable mount. Anything else, such as /dev/stderr or a FIFO, is written to.
  Fd folder_;
  std::string name_;
  Fd stream_;
};

}  // namespace stockade::cli
