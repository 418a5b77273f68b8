#!/bin/bash
# Runs COMMAND in a copy of the last commit, on a minimal Debian that has nothing else. It shares this
# machine's kernel, cgroups and network. Needs root.
#
#   clean-debian.sh bookworm|trixie COMMAND [ARG...]      such as scripts/quickstart
set -euo pipefail
source "$(dirname "$0")/../../scripts/lib.sh"

(($# > 1)) || die "usage: ${0##*/} bookworm|trixie COMMAND [ARG...]"
install_packages mmdebstrap
root=$(mktemp -d /var/tmp/stockade-debian.XXXXXX)
trap 'rm -rf --one-file-system "$root"' EXIT
mmdebstrap --quiet --variant=minbase "$1" "$root" </dev/null
cp /etc/hosts /etc/resolv.conf "$root/etc"
mkdir "$root/stockade"
git -C "$project" archive HEAD | tar -x -C "$root/stockade"

# After a chroot, no box could be made.
# shellcheck disable=SC2016
unshare --mount bash -ec '
  mount --bind "$0" "$0"
  cd "$0"
  for folder in proc sys dev; do mount --rbind "/$folder" "$folder"; done
  pivot_root . mnt
  umount --lazy /mnt
  cd /stockade
  exec env -i HOME=/root PATH=/usr/sbin:/usr/bin:/sbin:/bin "$@"' "$root" "${@:2}"
