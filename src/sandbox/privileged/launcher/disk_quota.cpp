#include "sandbox/privileged/launcher/disk_quota.h"

#include <linux/dqblk_xfs.h>
#include <linux/fs.h>
#include <linux/quota.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace stockade::sandbox {
namespace {

long quota_call(int folder, unsigned command, uint32_t project, void* data) {
  return syscall(SYS_quotactl_fd, folder, QCMD(command, PRJQUOTA), project, data);
}

}  // namespace

Result<DiskQuota> DiskQuota::apply(int folder, uint32_t project) {
  fs_quota_statv state{.qs_version = FS_QSTATV_VERSION1};
  TRY(sys(quota_call(folder, Q_XGETQSTATV, 0, &state), "read the state of quotas"));
  if ((state.qs_flags & FS_QUOTA_PDQ_ENFD) == 0)
    return fail(ErrorKind::limit_unenforceable, "project quotas are not enforced");
  fsxattr attributes{};
  TRY(sys(ioctl(folder, FS_IOC_FSGETXATTR, &attributes), "read the project of scratch"));
  attributes.fsx_projid = project;
  attributes.fsx_xflags |= FS_XFLAG_PROJINHERIT;
  TRY(sys(ioctl(folder, FS_IOC_FSSETXATTR, &attributes), "put scratch in a project"));
  return DiskQuota(TRY(duplicate(folder)), project);
}

// A limit that a crash leaves does no harm, since nothing but scratch is ever in the project.
DiskQuota::~DiskQuota() {
  if_dqblk none{.dqb_valid = QIF_LIMITS};
  if (folder_) quota_call(folder_.get(), Q_SETQUOTA, project_, &none);
}

Result<void> DiskQuota::set_limit(Bytes limit) const {
  const Bytes cap = limit + 1_MiB;
  if_dqblk limits{
      .dqb_bhardlimit = cap / QIF_DQBLKSIZE, .dqb_ihardlimit = cap / 4_KiB, .dqb_valid = QIF_LIMITS};
  return sys(quota_call(folder_.get(), Q_SETQUOTA, project_, &limits), "set the quota of scratch");
}

Bytes DiskQuota::used() const {
  if_dqblk usage{};
  quota_call(folder_.get(), Q_GETQUOTA, project_, &usage);
  return usage.dqb_curspace;
}

}  // namespace stockade::sandbox
