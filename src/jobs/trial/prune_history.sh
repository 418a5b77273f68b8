#!/bin/sh
# Leaves each git folder that is named with the history of its HEAD, and nothing else. It runs in a box.
#
# Only what is known to be harmless is kept, since a fix can hide in a branch, a tag, a stash, a note, the
# reflog, the index, or an object that nothing refers to.
set -eu
command -v git >/dev/null || { echo "the box has no git" >&2 && exit 1; }
export GIT_NO_REPLACE_OBJECTS=1 GIT_WORK_TREE=/tmp

for GIT_DIR; do
  export GIT_DIR
  [ ! -d "$GIT_DIR/reftable" ] || { echo "$GIT_DIR keeps its refs in a reftable" >&2 && exit 1; }
  git rev-parse --git-dir >/dev/null
  new=$(mktemp -d "$GIT_DIR.XXXXXX")
  mkdir -p "$new/objects/pack" "$new/refs/heads" "$new/refs/tags" "$new/info"
  if head=$(git rev-parse --quiet --verify HEAD); then
    git for-each-ref --merged HEAD --format='%(objectname) %(refname)' refs/heads refs/tags >"$new/packed-refs"
    { echo "$head" && cut -d ' ' -f 1 "$new/packed-refs"; } >/tmp/tips
    git pack-objects --quiet --revs --threads=1 "$new/objects/pack/pack" </tmp/tips >/dev/null
  fi
  for kept in HEAD config description shallow hooks info/exclude info/attributes modules; do
    [ ! -e "$GIT_DIR/$kept" ] || mv "$GIT_DIR/$kept" "$new/$kept"
  done
  rm -rf "$GIT_DIR"
  mv "$new" "$GIT_DIR"
  [ -z "$head" ] || git read-tree HEAD
done
