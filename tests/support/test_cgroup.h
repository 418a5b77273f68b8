// A small host for Stockade: cgroups beneath the test's own, with limits of the test's choosing.
#pragma once

#include <optional>

#include "support/host.h"

namespace stockade::test {

class TestCgroup {
 public:
  struct Caps {
    std::optional<Bytes> memory;
    std::optional<uint64_t> processes;
    std::optional<uint64_t> millicpus;
  };

  explicit TestCgroup(Caps caps = {});
  TestCgroup(const TestCgroup&) = delete;
  TestCgroup& operator=(const TestCgroup&) = delete;
  ~TestCgroup();

  // Runs a script in the group. On cgroup v2 it is in a leaf, as Stockade would put itself.
  Printed sh(const Folder& folder, const std::string& script) const { return folder.sh(entry_ + script); }
  Process start(const Folder& folder, const std::string& script) const {
    return folder.start(entry_ + script);
  }

  // The groups that Stockade has made in it.
  std::vector<std::string> children() const;

 private:
  std::vector<std::string> folders_;
  std::string entry_;
};

}  // namespace stockade::test
