// Reading the kernel's descriptions of hosts that the tests do not run on.
#include "support/host.h"
#include "backends/native/cgroup_mounts.h"
#include "jobs/doctor/doctor.h"

namespace stockade::test {
namespace {

TEST(CgroupMounts, ContainerSeesOnlyItsOwnPartOfAJointHierarchy) {
  const auto mounts = native::parse_cgroup_mounts(
      "3:cpu,cpuacct:/docker/abc/job\n",
      "35 30 0:31 /docker/abc /sys/fs/cgroup/cpu\\040acct rw shared:9 - cgroup cgroup rw,cpu,cpuacct\n");
  ASSERT_THAT(mounts, testing::SizeIs(1));
  EXPECT_TRUE(mounts[0].has("cpu") && mounts[0].has("cpuacct") && !mounts[0].has("cpuset"));
  EXPECT_EQ(mounts[0].folder_of(mounts[0].own_group), "/sys/fs/cgroup/cpu acct/job");
  EXPECT_EQ(mounts[0].folder_of("/docker/abcdef"), "");
}

std::vector<std::string> warnings_about(const Folder& root) {
  std::vector<std::string> names;
  for (const doctor::Finding& finding : doctor::check_steadiness(root.path())) {
    if (finding.health == doctor::Health::warning && !finding.remedy.empty()) names.push_back(finding.name);
  }
  return names;
}

TEST(Steadiness, WarnsOfEachSettingThatMakesTimesVary) {
  struct Setting {
    const char* file;
    const char* steady;
    const char* unsteady;
    const char* warning;
  };
  const std::vector<Setting> settings{
      {"proc/swaps", "Filename Type\n", "Filename Type\n/swap file\n", "swap"},
      {"sys/devices/system/cpu/smt/active", "0", "1", "smt"},
      {"sys/devices/system/cpu/cpu0/cpufreq/scaling_governor", "performance", "powersave", "governor"},
      {"sys/devices/system/cpu/intel_pstate/no_turbo", "1", "0", "turbo"},
      {"proc/sys/kernel/randomize_va_space", "0", "2", "aslr"},
      {"sys/kernel/mm/transparent_hugepage/enabled", "always [never]", "[always] never", "huge_pages"},
      {"sys/devices/system/cpu/cpu1/cpu_capacity", "1024", "512", "core_types"},
      {"proc/self/schedstat", "1 2 3", "", "schedstat"},
      {"proc/sys/kernel/core_pattern", "core", "|/usr/share/apport", "core_pattern"}};
  const Folder root;
  root.write("sys/devices/system/cpu/online", "0-1");
  root.write("sys/devices/system/cpu/cpu0/cpu_capacity", "1024");
  for (const Setting& setting : settings) root.write(setting.file, setting.steady);
  ASSERT_THAT(warnings_about(root), IsEmpty());
  for (const Setting& setting : settings) {
    root.write(setting.file, setting.unsteady);
    EXPECT_THAT(warnings_about(root), ElementsAre(setting.warning));
    root.write(setting.file, setting.steady);
  }
}

}  // namespace
}  // namespace stockade::test
