#include "sandbox/landlock/file_tree.h"

#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/tree.h"
#include "sandbox/warden/interception.h"

namespace stockade::sandbox::landlock {
namespace {

constexpr auto about_the_machine =
    names("cpuinfo", "filesystems", "loadavg", "stat", "sys", "uptime", "version");

// The rest of `path`, with its slash, if it is within `folder`.
std::optional<std::string> beneath(std::string_view folder, const std::string& path) {
  return is_within(path, folder) ? std::optional(path.substr(folder.size())) : std::nullopt;
}

}  // namespace

void FileTree::add(const std::string& path, Kind kind, std::string source) {
  entries_[path] = {kind, std::move(source)};
  // A mount inside another has its way there already.
  for (std::string above = path; above != "/";) {
    above = parent_of(above);
    const auto is_host_folder = [&](const auto& each) {
      return !each.second.is_made_up() && is_within(above, each.first);
    };
    if (entries_.contains(above) || std::ranges::any_of(entries_, is_host_folder)) break;
    entries_[above];
  }
}

void FileTree::add_node(const Node& node, const NativePlan& plan) {
  const auto& [kind, path, source, flags, writable] = node;
  if (path == "/dev/tty") return;  // which for the warden is the caller's terminal
  if (path == "/dev/ptmx") return add(path, Kind::device, path);
  if (path == plan.inputs) return add(path, Kind::read_only, inputs());
  if (contains(plan.scratch_folders, path)) return add(path, Kind::scratch, scratch() + path);
  switch (kind) {
    case NodeKind::link: return add(path, Kind::link, source);
    case NodeKind::text: return add(path, Kind::text, with_id(source, geteuid()));
    case NodeKind::input: return add(path, Kind::read_only, inputs() + source.substr(plan.inputs.size()));
    case NodeKind::device: return add(path, Kind::device, source);
    case NodeKind::read_only: return add(path, geteuid() == 0 ? Kind::public_only : Kind::read_only, source);
    case NodeKind::revealed: return add(path, Kind::read_only, source);
    case NodeKind::writable: return add(path, Kind::writable, source);
    default: return add(path, Kind::folder);
  }
}

Result<FileTree> FileTree::make(const NativePlan& plan, std::string home, const Tracer& tracer) {
  FileTree tree(std::move(home), tracer);
  for (const auto* nodes : {&plan.root, &plan.over_scratch}) {
    for (const Node& node : *nodes) tree.add_node(node, plan);
  }
  for (const std::string_view name : about_the_machine)
    tree.add(str("/proc/{}", name), Kind::public_only, str("/proc/{}", name));
  tree.add("/proc/mounts", Kind::text, "none / rootfs rw 0 0\n");
  TRY(ensure_folder(tree.scratch(), 0700));
  if (!plan.inputs.empty()) TRY(ensure_folder(tree.inputs(), 0755));

  for (auto& [path, entry] : tree.entries_) {
    if (entry.is_made_up() || is_within(entry.source, tree.home_) || is_within(path, "/proc")) continue;
    const auto opened = tree.open(path, entry);
    if (entry.kind != Kind::device) TRY(as_invalid(opened));
    if (entry.kind == Kind::writable)
      TRY(with_kind(ErrorKind::invalid_request, sys(access(entry.source.c_str(), W_OK), "write to {}", path),
                    "The box has your user ID and no privileges, so that user must be able to."));
  }
  return tree;
}

// The broker gives a program far less of /proc and /dev/pts than the warden needs.
Result<void> FileTree::add_rules(const Ruleset& rules) const {
  for (const auto& [path, entry] : entries_) {
    const bool is_writable = entry.kind == Kind::writable || entry.kind == Kind::device;
    if (entry.file) TRY(rules.allow(entry.file.get(), is_writable ? Access::write : Access::read));
  }
  for (const auto& [path, access] : {std::pair(home_, Access::write),
                                     {parent_of(home_), Access::remove_folders},
                                     {"/proc", Access::write},
                                     {"/dev/pts", Access::write},
                                     {"/sys/fs/cgroup", Access::read}}) {
    if (const auto folder = open_file(path, O_PATH)) TRY(rules.allow(folder->get(), access));
  }
  return {};
}

Result<void> FileTree::clear_scratch() {
  for (auto& [path, entry] : entries_) {
    if (entry.kind == Kind::scratch) entry.file.close();
  }
  return empty_folder(TRY(open_folder(scratch())).get(), Locked::unlock);
}

Result<void> FileTree::set_memory(Bytes memory) {
  if (std::exchange(memory_, memory) == memory) return {};
  const std::string path = "/proc/meminfo";
  if (entries_.contains(path)) unlink(stand_in_for(path).c_str());
  add(path, Kind::text, meminfo_for(memory));
  return {};
}

std::string FileTree::stand_in_for(const std::string& path) const {
  return normal_path(home_ + "/root" + path);
}

// Of a mount, a listing needs only the name and whether it is a folder.
Result<void> FileTree::make_stand_in(const std::string& stand_in, const Entry& entry) {
  if (lstat_at(stand_in)) return {};
  TRY(make_folders(parent_of(stand_in), 0755));
  if (entry.kind == Kind::link)
    return sys(symlink(entry.source.c_str(), stand_in.c_str()), "make {}", stand_in);
  if (entry.kind == Kind::text) return create_file(stand_in, entry.source);
  const bool is_file = entry.kind != Kind::folder && entry.kind != Kind::scratch && !is_folder(entry.source);
  return is_file ? create_file(stand_in, "") : ensure_folder(stand_in, 0755);
}

Result<int> FileTree::open(const std::string& path, Entry& entry) {
  if (entry.file) return entry.file.get();
  if (entry.is_made_up()) {
    for (const auto& [other, inside] : entries_) {
      if (other == path || parent_of(other) == path) TRY(make_stand_in(stand_in_for(other), inside));
    }
    entry.file = TRY(open_file(stand_in_for(path), O_PATH | O_NOFOLLOW));
    return entry.file.get();
  }
  if (entry.kind == Kind::scratch) {
    for (const auto& [other, inside] : entries_) {
      if (is_within(other, path)) TRY(make_stand_in(scratch() + other, inside));
    }
  }
  entry.file = TRY(open_file(entry.source, O_PATH));
  return entry.file.get();
}

// `proc` is the stand-in for that folder.
Result<void> FileTree::list_processes(int proc) const {
  for (const std::string& name : TRY(list_folder(TRY(open_folder(".", proc)).get()))) {
    if (to_number(name)) unlinkat(proc, name.c_str(), AT_REMOVEDIR);
  }
  for (const pid_t process : tracer_->processes()) mkdirat(proc, str("{}", process).c_str(), 0555);
  return {};
}

Result<std::string> FileTree::host_path_of(const std::string& path) {
  if (path != "/") return read_link(TRY(find({}, AT_FDCWD, path, LastLink::follow)).host_path());
  for (auto& [folder, entry] : entries_) {
    if (entry.kind == Kind::scratch) TRY(open(folder, entry));
  }
  return scratch();
}

std::optional<std::string> FileTree::path_in_box(const std::string& host_path) const {
  if (is_within(host_path, "/proc")) return host_path;
  if (const auto rest = beneath(stand_in_for("/"), host_path)) return rest->empty() ? "/" : *rest;
  std::optional<std::string> path;
  size_t longest = 0;
  for (const auto& [target, entry] : entries_) {
    if (entry.is_made_up() || entry.source.size() <= longest) continue;
    if (const auto rest = beneath(entry.source, host_path)) {
      path = target + *rest;
      longest = entry.source.size();
    }
  }
  return path;
}

Result<Place> FileTree::find_open_file(const std::string& link, int at) const {
  Place place{.file = TRY(open_file(link, O_PATH, at))};
  TRY(sys(fstat(place.file.get(), &place.status), "look at {}", link));
  const std::string host_path = TRY(read_link(place.host_path()));
  place.path = path_in_box(host_path).value_or("");
  if (place.path.empty()) {
    place.is_writable =
        host_path.starts_with("pipe:") || (host_path.starts_with("/memfd:") && place.status.st_nlink == 0);
    place.is_device = is_within(host_path, "/dev/pts");  // a terminal of its own
    return place;
  }
  std::string mount = place.path;
  while (!entries_.contains(mount)) mount = parent_of(mount);
  place.is_writable = entries_.at(mount).kind == Kind::scratch || entries_.at(mount).kind == Kind::writable;
  place.is_device = entries_.at(mount).kind == Kind::device;
  return place;
}

Result<Place> FileTree::find_descriptor(const Call& caller, int descriptor) const {
  auto place = find_open_file(caller.link_to(descriptor), AT_FDCWD);
  return !place && place.error().code == ENOENT ? refuse(EBADF) : std::move(place);
}

bool FileTree::holds_mount(const std::string& path) const {
  return std::ranges::any_of(entries_, [&](const auto& each) { return is_within(each.first, path); });
}

}  // namespace stockade::sandbox::landlock
