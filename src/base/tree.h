// Walking a tree that a hostile program made, or is still making.
#pragma once

#include <sys/stat.h>

#include "base/fd.h"

namespace stockade {

// Visits everything beneath a folder. It follows no link, enters no other file system, and needs a bounded
// number of descriptors and no recursion however deep the tree is.
class TreeWalk {
 public:
  struct Entry {
    int folder = -1;  // open until the next step
    std::string name;
    struct stat status{};
    bool leaving = false;  // a folder is seen twice: before its contents, and after
  };

  // A folder or file of the same file system can be mounted in the tree too, and is then someone else's.
  enum class BindMounts : uint8_t { visit, skip };

  // `root` must stay open for as long as the walk goes on.
  explicit TreeWalk(int root, BindMounts bind_mounts = BindMounts::visit);

  std::optional<Entry> next();

  // Leaves out the contents of the folder that was just seen, and its second visit.
  void skip() { entering_.reset(); }

  // The path of the entry's folder from the root, with a slash at the end unless it is the root.
  const std::string& prefix() const { return prefix_; }

  // Whether everything so far could be seen.
  bool complete() const { return complete_; }

  // Fails if something was missed through a failure of the host, and not through the tree's own doing.
  Result<void> check_host() const { return host_failure_ ? Failure(*host_failure_) : Result<void>(); }

 private:
  struct Level {
    Entry self;
    Fd fd;
    Words unseen;
  };

  void enter(Entry entry, Result<Fd> folder);
  std::optional<Entry> leave();
  void note_miss(const Error& error);
  bool is_same(const Result<Fd>& folder, const struct stat& expected);

  std::vector<Level> levels_;
  std::optional<Entry> entering_;
  std::string prefix_;
  BindMounts bind_mounts_;
  bool complete_ = true;
  std::optional<Error> host_failure_;
};

// Lets a box, which may be another user, read what was written under the owner's umask.
Result<void> open_to_all(int folder);

// Removes everything in a folder but its mounts. A caller that cannot override modes has the folders
// unlocked, which is safe only while nobody else is changing the tree.
enum class Locked : uint8_t { overridden, unlock };
Result<void> empty_folder(int folder, Locked locked = Locked::overridden);

}  // namespace stockade
