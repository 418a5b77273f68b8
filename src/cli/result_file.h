// Where `--result` goes.
#pragma once

#include "base/fd.h"
#include "policy/outcome.h"

namespace stockade {

class ResultFile {
 public:
  // Checks that the file can be written. With no path, nothing will be.
  static Result<ResultFile> prepare(const std::optional<std::string>& path);

  Result<void> write(const Outcome& outcome);

 private:
  // A plain file is replaced at the end, so a reader never sees half a result, nor one that the program wrote
  // through a writable mount. Anything else, such as /dev/stderr or a FIFO, is written to.
  Fd folder_;
  std::string name_;
  Fd stream_;
};

}  // namespace stockade
