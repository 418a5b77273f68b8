#include "backends/native/delegation.h"

#include <unistd.h>

#include "base/file.h"
#include "base/path.h"

namespace stockade::native {
namespace {

constexpr std::string_view leaf_name = "stockade.self";

bool lists(const std::string& folder, std::string_view file, std::string_view word) {
  const std::string words = read_setting(path_from(folder, file));
  return contains(split(words, ' '), word);
}

bool holds_only_us(const std::string& folder) {
  return read_setting(folder + "/cgroup.procs") == str("{}", getpid());
}

bool may_write(const std::string& path) { return faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) == 0; }

}  // namespace

Result<void> check_writable(const std::string& folder) {
  if (may_write(folder)) return {};
  if (errno == EROFS)
    return Failure({.message = str("{} is mounted read-only", folder),
                    .remedy = "Give the container a writable cgroup"});
  if (errno == ENOENT)
    return Failure({.message = str("the cgroup {} does not exist", folder),
                    .remedy = "Make it, or correct cgroup_root"});
  return Failure({.message = str("{} is not delegated to you", folder),
                  .remedy = "Run as root, or in a cgroup of your own (docs/hosts.md)"});
}

Delegation::Delegation(const CgroupMount& mount, std::string folder, bool given,
                       const std::vector<std::string_view>& wanted)
    : folder_(std::move(folder)), own_folder_(mount.folder_of(mount.own_group)) {
  // A process that Stockade started shares the leaf, and the group above it.
  if (!given && base_name(folder_) == leaf_name) folder_ = parent_of(folder_);

  auto enabled = enable(wanted);
  if (!enabled && !given && !wanted.empty() && systemd_is_running()) {
    if (const auto scope = enter_own_scope()) {
      own_folder_ = folder_ = mount.folder_of(*scope);
      enabled = enable(wanted);
    } else {
      enabled.error().message += str(", and systemd gave no scope ({})", scope.error().message);
      enabled.error().remedy =
          "Run as root, in a login session (see `loginctl enable-linger`), or as a service with Delegate=yes";
    }
  }
  if (!enabled) obstacle_ = std::move(enabled.error());
}

// Putting a process in a group takes write access to the nearest group that holds both it and its parent.
Result<void> Delegation::check_entry() const {
  TRY(check_writable(folder_));
  std::string common = folder_;
  while (!is_within(own_folder_, common) && common != "/") common = parent_of(common);
  if (may_write(common + "/cgroup.procs")) return {};
  return Failure(
      {.message = str("moving a process to {} takes write access to {}/cgroup.procs", folder_, common),
       .remedy = "Start Stockade inside the cgroup that is delegated to you"});
}

Result<void> Delegation::enable(const std::vector<std::string_view>& wanted) {
  TRY(check_entry());
  std::string change;
  for (const std::string_view controller : wanted) {
    if (lists(folder_, "cgroup.subtree_control", controller)) continue;
    if (lists(folder_, "cgroup.controllers", controller)) {
      change += str("+{} ", controller);
    } else if (folder_ == own_folder_ && systemd_is_running() && !is_own_scope(folder_)) {
      return Failure({.message = str("{} has no {} controller", folder_, controller),
                      .remedy = "Have systemd delegate it, with Delegate=yes"});
    }
  }
  if (change.empty()) return {};

  // Only the root group, which has no type, may hold processes and share out controllers too.
  if (lstat_at(folder_ + "/cgroup.type") && !read_setting(folder_ + "/cgroup.procs").empty())
    TRY(move_to_leaf());
  auto written = write_setting(folder_ + "/cgroup.subtree_control", change);
  if (!written) written.error().remedy = "Set cgroup_root to an empty cgroup that is delegated to you";
  return written;
}

Result<void> Delegation::move_to_leaf() {
  if (!holds_only_us(folder_)) {
    return Failure(
        {.message = str("{} holds other processes, so its children can have no controllers", folder_),
         .remedy = "Start Stockade alone in its cgroup (with `exec`), or set cgroup_root to an empty one"});
  }
  const std::string leaf = path_from(folder_, leaf_name);
  TRY(ensure_folder(leaf, 0755));
  TRY(write_setting(leaf + "/cgroup.procs", "0"));
  in_leaf_ = !is_own_scope(folder_);  // systemd takes a scope down by itself
  return {};
}

// Undoes `move_to_leaf`. Until then, no process can join the group that we started in.
Delegation::~Delegation() {
  const std::string leaf = path_from(folder_, leaf_name);
  if (!in_leaf_ || !holds_only_us(leaf)) return;
  const std::string enabled = read_setting(folder_ + "/cgroup.subtree_control");
  if (!enabled.empty())
    best_effort(write_setting(folder_ + "/cgroup.subtree_control", "-" + join(split(enabled, ' '), " -")));
  if (write_setting(folder_ + "/cgroup.procs", "0")) rmdir(leaf.c_str());
}

Result<void> Delegation::check(std::string_view controller) const {
  if (controller.empty()) return check_entry();
  if (check_entry() && lists(folder_, "cgroup.subtree_control", controller)) return {};
  if (obstacle_) return Failure(*obstacle_);
  return Failure({.message = str("{} was not given the {} controller", folder_, controller),
                  .remedy = systemd_is_running()
                                ? "Add `Delegate=cpu memory pids` to the service, or to user@.service"
                                : "Enable it in cgroup.subtree_control of the group above"});
}

}  // namespace stockade::native
