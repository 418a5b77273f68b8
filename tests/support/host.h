// The host's side of a test: a folder of its own, scripts that run there, and what is running.
#pragma once

#include <boost/json/value.hpp>
#include <ostream>

#include "base/file.h"
#include "base/process.h"
#include "support/checks.h"

namespace stockade::test {

struct Printed {
  int code = 0;  // or 128 + the signal
  std::string out;
  std::string err;

  boost::json::value json() const;  // the last line of `out`
};
std::ostream& operator<<(std::ostream& stream, const Printed& printed);

MATCHER_P(Prints, text, "") { return arg.code == 0 && testing::Value(arg.out, text); }
MATCHER_P2(Fails, code, text, "") { return arg.code == code && testing::Value(arg.err, HasSubstr(text)); }

// Removed, with all that is in it, when it goes out of scope.
class Folder {
 public:
  Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder();

  const std::string& path() const { return path_; }
  std::string operator/(std::string_view name) const { return str("{}/{}", path_, name); }
  Fd open() const { return must(open_folder(path_)); }

  // Makes the folders above the file too. Returns its path.
  std::string write(std::string_view name, std::string_view content, mode_t mode = 0644) const;
  std::string read(std::string_view name) const { return must(read_file(*this / name)); }
  bool has(std::string_view name) const { return lstat_at(*this / name).has_value(); }

  // Runs a bash script here. The built programs are first in PATH, and $PROBE is the path of the probe.
  Printed sh(const std::string& script) const;
  Process start(const std::string& script, int output = -1, int error = -1) const;

 private:
  std::string path_;
};

std::string probe_path();

// Runs steps of the probe with no box around them, to show that they work.
Printed unguarded(const std::string& steps);

// How many processes of the host have `word` among their arguments.
int processes_with(std::string_view word);

bool is_root();

// The processors that this process may use.
std::vector<uint32_t> own_processors();

}  // namespace stockade::test
