/** The script's exit code when another try would fail the same way. */
export const HOPELESS = 1;

/**
 * Usage: `bash -c SCRIPT NAME SOURCE TARGET`. It exits 0 only once TARGET is a verified and synced copy, and its last
 * line otherwise says why not. Kubernetes would turn two dollar signs into one, so there are none.
 */
export const COPY_SCRIPT = String.raw`
set -euo pipefail
export LC_ALL=C TZ=UTC
source=$1 target=$2 marker=.$0 lists=$(mktemp -d)

fail() { echo "$1" >&2; exit 1; }

# Only what bears this move's marker is ever removed: a volume that was made by hand may hold someone's files.
wipe() {
  [ -e "$target/$marker" ] || return 0
  find "$target" -mindepth 1 ! -path "$target/$marker" -delete
  rm "$target/$marker"
}

# tar lists types, modes, owners, sizes, times, links of both kinds, ACLs, and the names and sizes of attributes.
# File systems differ in the order of attributes and in fractions of a second.
manifest() {
  cd "$1"
  tar --create -vvv --file=/dev/null --format=posix --sort=name --numeric-owner --full-time \
    --acls --xattrs --xattrs-include='user.*' --xattrs-include=security.capability \
    --exclude="./$marker" --warning=no-file-ignored . |
    sed -E '/^  /{G;s/\n/ of /;b}; s/^(.{10}). *([^ ]+) +([^ ]+) +([-0-9]+ [:0-9]+)[.0-9]* +/\1 \2 \3 \4 /; h' | sort
  find . -type f ! -path "./$marker" -print0 | sort -z | xargs -0 --no-run-if-empty sha256sum
}

copy() {
  wipe
  rmdir "$target/lost+found" 2>/dev/null || true
  found=$(find "$target" -mindepth 1 -print -quit)
  [ -z "$found" ] || fail "the new volume is not empty"
  touch "$target/$marker"

  echo Copying
  error=$(cp --archive "$source/." "$target/" 2>&1 | head -n 1) || fail "$error"
  sync --file-system "$target"

  echo Verifying
  manifest "$source" >"$lists/old" &
  (manifest "$target" >"$lists/new")
  wait $!
  cmp --silent "$lists/old" "$lists/new" ||
    fail "the copy differs: $(diff "$lists/old" "$lists/new" | sed -n '2{s/^</it lacks/;s/^>/it has/;p;q}')"

  rm "$target/$marker"
  touch --reference="$source" "$target"
  sync --file-system "$target"
  echo Verified
}

# In a process group of its own, which a signal can end before the target is wiped.
set -m
copy &
set +m
trap 'kill -- -$!; wait; wipe; exit 143' TERM
wait $! || { wipe || true; exit ${HOPELESS}; }
`;
