# shellcheck shell=sh
# Runs in the box of a build, as its root. /box has the context and the Dockerfile, and /bases has an OCI layout for
# each base, with its name and the layers of /layers that it has. The arguments go to buildah, and the image to /box/image.
set -eu

command -v buildah >/dev/null || exit 69
echo '{"default": [{"type": "insecureAcceptAnything"}]}' >/tmp/policy.json
: >/tmp/empty.conf
mkdir /tmp/empty /tmp/helpers
# A newer buildah insists on finding this, though a build that shares the box's network never runs it.
ln -s /bin/false /tmp/helpers/netavark
export CONTAINERS_HELPER_BINARY_DIR=/tmp/helpers
# It would also try pivot_root, which fails halfway here, in place of chroot.
export BUILDAH_NOPIVOT=true
export _CONTAINERS_USERNS_CONFIGURED="done" CONTAINERS_CONF=/tmp/empty.conf CONTAINERS_REGISTRIES_CONF=/tmp/empty.conf

# Its own mount on the storage would cover those of the bases.
run() {
  verb=$1
  shift
  buildah --root /box/storage --runroot /tmp/run --storage-driver overlay \
    --storage-opt overlay.skip_mount_home=true "$verb" "$@"
}

for base in /bases/*/; do
  [ -d "$base" ] || continue
  number=$(basename "$base")
  id=$(run pull --quiet --signature-policy /tmp/policy.json "oci:/bases/$number")
  read -r stand_in layers <"$base/layers"
  (
    cd /layers 2>/dev/null || exit 0
    # The box refuses fsopen, which a newer mount would use.
    LIBMOUNT_FORCE_MOUNT2=always mount -n -t overlay -o "ro,userxattr,lowerdir=$layers" base "/box/storage/overlay/$stand_in/diff"
  )
  name=$(cat "$base/name")
  case $name in
    *@*) # A digest cannot be a tag.
      run tag "$id" "localhost/base:$number"
      set -- "$@" --build-context "$name=docker-image://localhost/base:$number"
      ;;
    *) run tag "$id" "$name" ;;
  esac
done
run bud --signature-policy /tmp/policy.json --isolation chroot --pull-never --format docker --identity-label=false \
  --cap-drop MKNOD,NET_RAW --tag localhost/built --file /box/Dockerfile "$@" /box/context
run push --quiet --signature-policy /tmp/policy.json --disable-compression localhost/built oci:/box/image
