# shellcheck shell=bash
# What the scripts and the labs share.

project=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export project

die() {
  echo "${0##*/}: $*" >&2
  exit "${failure_code:-1}"
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  else
    command -v sudo >/dev/null || die "this needs root, and there is no sudo: $*"
    sudo "$@"
  fi
}

# One at a time, since labs start together and `apt-get update` does not wait for its lock.
apt_get() {
  as_root flock /var/lib/apt env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq -o Dpkg::Use-Pty=0 -o DPkg::Lock::Timeout=600 "$@" >&2 </dev/null
}

is_installed() { [[ $(dpkg-query -Wf '${db:Status-Status}\n' "$@" 2>&1 | sort -u) == installed ]]; }

install_packages() {
  local package missing=()
  is_installed "$@" && return
  for package; do is_installed "$package" || missing+=("$package"); done
  command -v apt-get >/dev/null || die "this is not Debian or Ubuntu, so install these yourself: ${missing[*]}"
  echo "Installing ${missing[*]}" >&2
  { apt_get update && apt_get install -y --no-install-recommends "${missing[@]}"; } ||
    die "cannot install ${missing[*]}"
}

# retry SECONDS COMMAND...
retry() {
  local deadline=$((SECONDS + $1))
  until "${@:2}" &>/dev/null; do
    ((SECONDS < deadline)) || die "timed out on '${*:2}'${log:+; see $log}"
    sleep 0.2
  done
}

# Prints "CONTROLLER PATH" for this process's cgroup in every hierarchy.
own_cgroups() { awk -F: '{ print ($2 == "" ? "unified" : $2), $3 }' /proc/self/cgroup; }

remove_cgroup() { [[ ! -d $1 ]] || find "$1" -depth -type d -delete; }
