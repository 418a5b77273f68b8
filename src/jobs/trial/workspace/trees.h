// Small things that a trial does to trees on the host. None follows a link inside a tree.
#pragma once

#include <fcntl.h>

#include <functional>

#include "base/result.h"
#include "base/tree.h"
#include "protocol/packer.h"

namespace stockade::trial {

// `path` is the entry's own, from the root. Fails if a part of the tree cannot be read.
using Visit =
    std::function<Result<void>(TreeWalk& walk, const TreeWalk::Entry& entry, const std::string& path)>;
Result<void> for_each_entry(int root, const Visit& visit);

// With those above it. It may be there already.
Result<Fd> make_folder(const std::string& path);

// Whatever has the name, if anything does.
Result<void> remove_tree(const std::string& name, int at = AT_FDCWD);

Result<void> unpack(Packer& files, int folder);

// The SHA-256 of a file's content, or of a link's target.
Result<std::string> digest_of(const std::string& name, int at = AT_FDCWD);

// At least what a copy of the tree would take.
Bytes room_for(const std::string& path);

// Where an absolute path of the box leads, with `workspace` at /app. What is missing is taken for a folder.
// Nothing if that cannot be told from the workspace alone, or takes too many steps.
std::optional<std::string> resolve(int workspace, std::string_view path);

// These fail for a path that leads out of the workspace.
Result<void> check_exists(int workspace, std::string_view path);
Result<std::string> read_inside(int workspace, std::string_view path, size_t limit);

}  // namespace stockade::trial
