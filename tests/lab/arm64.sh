#!/bin/bash
# Cross-builds Stockade and its tests for arm64, and runs COMMAND from that build in an emulated guest.
# Debian 12, x86-64, root.
#
#   arm64.sh COMMAND [ARG...]      such as ./stockade-tests --gtest_filter='Time.*'
set -euo pipefail
source "$(dirname "$0")/../../scripts/lib.sh"

root=${ARM64_ROOT:-/var/tmp/stockade-arm64-$UID} # delete for newer packages
install_packages g++-aarch64-linux-gnu qemu-user mmdebstrap
mkdir -p "$root"
[[ -O $root ]] || die "$root belongs to another user"

# The packages are only unpacked, since their scripts could not run here.
if [[ ! -e $root/etc/passwd ]]; then
  packages=(linux-image-arm64 busybox-static base-files base-passwd bash dash coreutils diffutils findutils grep sed mawk
    procps util-linux mount python3 python3-numpy libopenblas0-pthread nodejs default-jdk-headless libstdc++-12-dev
    libboost-{json,url}1.81-dev
    lib{expected,fmt,seccomp,tomlplusplus,yaml-cpp,ssl,pcre2,utfcpp,archive,acl1,bz2,lzma,zstd,expat1,sqlite3,pq}-dev
    lib{gtest,gmock,rapidcheck}-dev zlib1g-dev nettle-dev)
  mmdebstrap --quiet --variant=extract --architectures=arm64 --include="${packages[*]}" bookworm "$root" </dev/null
  for folder in bin sbin lib; do
    cp -al "$root/$folder" "$root/usr"
    rm -r "${root:?}/$folder"
    ln -s "usr/$folder" "$root/$folder"
  done
  # A link must not lead the linker to this machine's libraries.
  find "$root/usr/lib" -lname '/*' -printf '%l %p\n' | while read -r target link; do ln -sfnr "$root$target" "$link"; done
  ln -s mawk "$root/usr/bin/awk"
  ln -sr "$root"/usr/lib/jvm/default-java/bin/java{,c} "$root/usr/bin"
  cp -d "$root"/usr/lib/aarch64-linux-gnu/openblas-pthread/*.so* "$root/usr/lib/aarch64-linux-gnu"
  for file in group passwd; do cp "$root/usr/share/base-passwd/$file.master" "$root/etc/$file"; done
fi

cmake -S "$project" -B "$root/build" --preset release --log-level=WARNING -DSTOCKADE_TESTS=ON \
  -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ \
  -DCMAKE_SYSROOT="$root" -DCMAKE_CROSSCOMPILING_EMULATOR="qemu-aarch64;-L;$root" >/dev/null
cmake --build "$root/build" --target stockade-tests

cd /
CGROUP2_VM_ARM64=$root exec "$project/tests/lab/cgroup2-vm.sh" env --chdir=/build "$@"
