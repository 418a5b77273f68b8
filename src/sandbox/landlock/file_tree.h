// The box's files as its program sees them. There is no mount namespace, so the warden follows each path
// itself, one name at a time, through a table of what would be mounted where.
#pragma once

#include <sys/stat.h>

#include <map>

#include "protocol/native_plan.h"
#include "sandbox/landlock/ruleset.h"
#include "sandbox/landlock/tracer.h"

namespace stockade::sandbox::landlock {

// Where a path leads.
struct Place {
  std::string path;  // in the box, through no link. A pipe has none
  Fd folder;         // which holds it, unless it is a mount point or the path ends in a dot
  std::string name;
  Fd file;  // O_PATH, if anything is there
  struct stat status{};
  std::optional<std::string> link;  // its target, as the program should read it
  bool is_writable = false;
  bool is_device = false;  // one that the box may use, though not change

  // For the calls that take no O_PATH descriptor.
  std::string host_path() const { return str("/proc/self/fd/{}", file.get()); }
};

enum class LastLink : uint8_t { follow, keep };

class FileTree {
 public:
  // `home` is the real path of an empty folder, for the inputs, scratch, and the files that the box only
  // seems to have. `tracer` must outlive the tree.
  static Result<FileTree> make(const NativePlan& plan, std::string home, const Tracer& tracer);

  Result<void> add_rules(const Ruleset& rules) const;

  std::string inputs() const { return home_ + "/inputs"; }
  std::string scratch() const { return home_ + "/scratch"; }

  // Scratch folders are made on first use, and so is all that has no file on the host.
  Result<void> clear_scratch();
  Result<void> set_memory(Bytes memory);

  // For the warden's own use of a path in the box.
  Result<std::string> host_path_of(const std::string& path);

  // `at` is the caller's descriptor that a relative path starts from. Only the last name may be absent.
  Result<Place> find(const Call& caller, int at, std::string_view path, LastLink last);

  // What a descriptor of the caller's is open on, or its working folder for AT_FDCWD.
  Result<Place> find_descriptor(const Call& caller, int descriptor) const;

  // Whether it is a mount point, or on the way to one.
  bool holds_mount(const std::string& path) const;

 private:
  enum class Kind : uint8_t {
    folder,
    link,
    text,
    scratch,
    read_only,
    public_only,
    writable,
    device,
    process
  };
  struct Entry {
    Kind kind = Kind::folder;
    std::string source;  // a link's target, a file's text, or a path of the host
    Fd file;

    bool is_made_up() const { return kind <= Kind::text; }
  };
  class Walk;

  FileTree(std::string home, const Tracer& tracer) : home_(std::move(home)), tracer_(&tracer) {}

  void add(const std::string& path, Kind kind, std::string source = {});
  void add_node(const Node& node, const NativePlan& plan);
  Result<int> open(const std::string& path, Entry& entry);
  std::string stand_in_for(const std::string& path) const;  // where the host has what is made up
  static Result<void> make_stand_in(const std::string& stand_in, const Entry& entry);
  Result<void> list_processes(int proc) const;
  std::optional<std::string> path_in_box(const std::string& host_path) const;
  Result<Place> find_open_file(const std::string& link, int at) const;

  std::string home_;
  const Tracer* tracer_;
  std::map<std::string, Entry> entries_;
  Bytes memory_ = 0;
};

}  // namespace stockade::sandbox::landlock
