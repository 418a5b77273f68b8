#include "support/test_cgroup.h"

#include <unistd.h>

#include <filesystem>

#include "backends/native/cgroup_mounts.h"
#include "base/path.h"
#include "support/boxes.h"

namespace stockade::test {
namespace {

constexpr std::string_view leaf = "stockade.self";

// Each before the group that holds it.
std::vector<std::string> groups_in(const std::string& folder) {
  std::vector<std::string> groups;
  std::error_code vanished;
  for (std::filesystem::recursive_directory_iterator entry(folder, vanished), end; entry != end;
       entry.increment(vanished)) {
    if (entry->is_directory(vanished)) groups.insert(groups.begin(), entry->path());
  }
  return groups;
}

void impose(const TestCgroup::Caps& caps, const std::string& folder) {
  const auto set = [&](std::string_view file, auto value) {
    const std::string path = path_from(folder, file);
    if (lstat_at(path)) must(write_setting(path, str("{}", value)));
  };
  if (caps.memory) {
    for (const char* file : {"memory.max", "memory.limit_in_bytes", "memory.memsw.limit_in_bytes"})
      set(file, *caps.memory);
    set("memory.swap.max", 0);
  }
  if (caps.processes) set("pids.max", *caps.processes);
  if (caps.millicpus) {
    for (const char* file : {"cpu.max", "cpu.cfs_quota_us"}) set(file, *caps.millicpus * 100);
  }
}

}  // namespace

TestCgroup::TestCgroup(Caps caps) {
  backend();  // on cgroup v2, this gets the process a group in which it may make others
  const std::string name = "test-" + random_name();
  for (const native::CgroupMount& mount : native::own_cgroup_mounts()) {
    if (!mount.unified && !mount.has("memory") && !mount.has("pids") && !mount.has("cpu")) continue;
    const std::string own = mount.folder_of(mount.own_group);
    std::string folder = path_from(base_name(own) == leaf ? parent_of(own) : own, name);
    must(sys(mkdir(folder.c_str(), 0755), "make {}", folder));
    folders_.push_back(folder);
    impose(caps, folder);
    if (mount.unified) {
      folder = path_from(folder, leaf);
      must(sys(mkdir(folder.c_str(), 0755), "make {}", folder));
    }
    entry_ += str("echo 0 >{}/cgroup.procs || exit\n", folder);
  }
}

TestCgroup::~TestCgroup() {
  for (const std::string& folder : folders_) {
    EXPECT_TRUE(eventually([&] {
      for (const std::string& group : groups_in(folder)) rmdir(group.c_str());
      return rmdir(folder.c_str()) == 0;
    })) << "something still runs in "
        << folder;
  }
}

std::vector<std::string> TestCgroup::children() const {
  std::vector<std::string> children;
  for (const std::string& folder : folders_)
    std::ranges::copy(groups_in(folder), std::back_inserter(children));
  std::erase_if(children, [](const std::string& group) { return base_name(group) == leaf; });
  return children;
}

}  // namespace stockade::test
