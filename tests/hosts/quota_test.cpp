// Scratch on a file system with project quotas. The guest's kernel has them.
#include "support/json.h"

namespace stockade::test {
namespace {

TEST(Quota, KernelRefusesWhatPassesTheDiskLimit) {
  const Folder folder;
  folder.write("config.toml", str("state_folder = '{}'", folder / "disk"));
  const auto run_with = [&](const char* mount_options, const char* command) {
    return folder.sh(str(R"(mkdir -p disk; rm -f image; mke2fs -qt ext4 -I 256 -O quota,project image 128M >&2
      unshare --mount sh -c 'mount -o {} image disk &&
        stockade run --config config.toml --scratch disk --disk 8M --wall-time 100s --result - -- {}')",
                         mount_options, command));
  };
  const char* allocate = "$PROBE allocate-files 1 64M";
  ASSERT_THAT(run_with("loop", allocate), HasStatus("disk_limit"));
  const Printed refused = run_with("loop,prjquota", allocate);
  EXPECT_THAT(refused, HasStatus("disk_limit"));
  EXPECT_THAT(refused.out, StartsWith("{")) << "the allocation succeeded";
  EXPECT_THAT(run_with("loop,prjquota", "$PROBE hide-files map-page 15 4M 20s"), HasStatus("disk_limit"));
  // The probe is copied into scratch, where it takes more than 1M.
  EXPECT_THAT(run_with("loop,prjquota", "$PROBE write file 6M"), HasStatus("ok"));
}

}  // namespace
}  // namespace stockade::test
