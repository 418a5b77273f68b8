// What a trial does to directory trees on the host. Nothing here follows a link inside a tree.
#pragma once

#include "base/file.h"
#include "protocol/packer.h"

namespace stockade::trial {

struct TreeEntry : TreeWalk::Entry {
  std::string path;  // from the root
};

// Like `walk.next()`, but it fails at the end if a part of the tree could not be read.
Result<std::optional<TreeEntry>> next_entry(TreeWalk& walk);

// Makes the folder and its parents, if they are missing, and opens it.
Result<Fd> make_folder(const std::string& path);

// Removes a file or a whole tree, if there is one.
Result<void> remove_tree(const std::string& name, int at = AT_FDCWD);

// The SHA-256 of a file's content, or of a link's target.
Result<std::string> digest_of(const std::string& name, int at = AT_FDCWD);

// These take an absolute path of the box, with `workspace` at /app, and fail if it leads out of that.
Result<void> check_exists(int workspace, std::string_view path);
Result<std::string> read_inside(int workspace, std::string_view path, size_t limit);

}  // namespace stockade::trial
