import { EXIT } from '../../copier/contract.ts';

/**
 * Usage: `bash -c SCRIPT NAME check|copy SOURCE TARGET [ATTRIBUTE_TO_DROP...]`. `check` exits 0 if TARGET is empty, and
 * `copy` once it is a verified and synced copy. The last line otherwise says why not.
 *
 * It copies into a staging folder named for the move, which is all that it ever erases, and moves the files up once they
 * are verified. Kubernetes would turn two dollar signs into one, so there are none.
 */
export const COPY_SCRIPT = String.raw`
set -euo pipefail
shopt -s dotglob nullglob
export LC_ALL=C TZ=UTC
task=$1 source=$2 target=$3 staging=.$0-copy
shift 3
cd "$target"

fail() { echo "$1" >&2; exit ${EXIT.failed}; }

# Folders alone hold no data, and drivers make some. Snapshots that appear in mid-copy are of our own files.
require_empty() {
  snapshots=
  [ ! -d "$staging" ] || snapshots=./.snapshot
  found=$(find . \( -path "./$staging" -o -path "./.snapshot/*/$staging" -o -path "$snapshots" \) -prune -o ! -type d -printf %P -quit)
  [ -z "$found" ] || { printf 'the new volume is not empty: it holds %q\n' "$found" >&2; exit ${EXIT.notEmpty}; }
}

archive() { tar --create --format=posix --numeric-owner --xattrs --warning=no-file-ignored "$@"; }

# Types, modes, owners, sizes, times, links of both kinds, and the names of extended attributes, ACLs among them.
# File systems differ in the order of attributes and in fractions of a second. SELinux labels are the node's to set.
entries() {
  folder=$1; shift
  archive -C "$folder" -vvv --file=/dev/null --sort=name --full-time --quoting-style=c \
    --xattrs-include='*' --xattrs-exclude=security.selinux "$@" . |
    sed -E '/^  x: /{s/^  x: [0-9]+/attribute/;G;s/\n[^"]*("(\\.|[^"\\])*").*/ of \1/;b}
      s/^(.{10}). *([^ ]+) +([^ ]+) +([-0-9]+ [:0-9]+)[.0-9]* +/\1 \2 \3 \4 /; h'
}

# Writes a list of paths for each attribute. A list's name is the attribute's, as a pattern.
index_attributes() {
  sed -En 's/^attribute (.*) of "((\\.|[^"\\])*)"$/\2\t\1/;T
    :format; s/%([^\t]*\t)/\\045\1/; t format
    :pattern; s/(\t.*)[][*\\/]/\1?/; t pattern; p' |
    while IFS=$'\t' read -r path name; do printf "$path\0" >>"$lists/attributes/$name"; done
}

# tar shows no attribute's value, except in an archive.
with_attribute() {
  archive -C "$1" --xattrs-include="$(basename "$2")" --no-recursion --null --files-from=- \
    --pax-option=exthdr.name=x,delete=atime,delete=ctime,delete=mtime
}

contents() {
  (cd "$1"; find . -type s -printf 'socket %p %m %U/%G\n'; find . -type f -print0 | xargs -0 --no-run-if-empty sha256sum)
  for list in "$lists"/attributes/*; do
    sum=$(with_attribute "$1" "$list" <"$list" | sha256sum)
    echo "the values of attribute $(basename "$list"), $sum"
  done
}

refuse_to_drop() {
  names=$(sed -En 's/^attribute (.*) of "\..*/\1/p' | sort -u | sed -z 's/\n$//;s/\n/,/g')
  [ -z "$names" ] || fail "the new volume would lose extended attributes. To move without them, pass --drop-attributes=$names"
}

# One file with each attribute, so that a volume which cannot hold it is found out before the copy.
try_attributes() {
  for list in "$lists"/attributes/*; do
    mkdir "$staging"
    head -z -n 1 "$list" | with_attribute "$source" "$list" | tar -x -C "$staging" --xattrs --xattrs-include='*' 2>/dev/null || true
    entries "$staging" | sed -En 's/^(attribute .* of "\.).*/\1/p' >>"$lists/held"
    rm -rf "$staging"
  done
  sed -En 's/^(attribute .* of "\.).*/\1/p' "$lists/old" | sort -u | comm -23 - <(sort "$lists/held") | refuse_to_drop
}

verify() {
  contents "$source" >"$lists/old-contents" &
  entries "$staging" "$@" | sort >"$lists/new"
  contents "$staging" >"$lists/new-contents"
  wait $!
  sort -o "$lists/old" "$lists/old" "$lists/old-contents"
  sort -o "$lists/new" "$lists/new" "$lists/new-contents"
  comm -23 "$lists/old" "$lists/new" >"$lists/lacks"
  lacks=$(sed -n '/^attribute /!{/^the values of /!{p;q}}' "$lists/lacks")
  [ -z "$lacks" ] || fail "the copy differs: it lacks $lacks"
  sed -E 's/^the values of (attribute .*), [0-9a-f]+  -$/\1 of "./' "$lists/lacks" | refuse_to_drop
  # Some file systems give each file attributes of their own.
  has=$(comm -13 "$lists/old" "$lists/new" | sed -n '/^attribute system.posix_acl/p;/^attribute /!p' | sed -n 1p)
  [ -z "$has" ] || fail "the copy differs: it has $has"
}

top_of() { (cd "$1"; find . -maxdepth 1 ! \( -path './*' -type d -empty \) -printf '%p %y %m %U/%G %Ts\n' | sort); }

publish() {
  require_empty
  rmdir lost+found 2>/dev/null || true
  # Where the driver has a folder of the same name, the empty one gives way.
  for name in *; do
    [ "$name" = "$staging" ] || [ ! -e "$staging/$name" ] || rmdir "./$name" 2>/dev/null || rmdir "$staging/$name" 2>/dev/null ||
      fail "the new volume has a folder $name of its own"
  done
  find "$staging" -mindepth 1 -maxdepth 1 -exec mv --no-clobber --target-directory=. {} +
  cp --archive --no-clobber "$staging/." .
  rmdir "$staging"
  chmod --reference="$source" .
  touch --reference="$source" .
  sync --file-system .
  top_of "$source" >"$lists/old"
  top_of . >"$lists/new"
  lacks=$(comm -23 "$lists/old" "$lists/new" | sed -n 1p)
  [ -z "$lacks" ] || fail "the copy differs: it lacks $lacks"
}

copy() {
  lists=$(mktemp -d)
  mkdir "$lists/attributes"
  touch "$lists/held"
  for name; do set -- "$@" "--xattrs-exclude=$name"; shift; done
  require_empty
  rm -rf "$staging"
  for name in */; do
    [ -z "$(find "./$name" -mindepth 1 -print -quit)" ] || [ -z "$(find "$source/$name" -mindepth 1 -print -quit 2>/dev/null)" ] ||
      fail "both volumes have a folder $name that is not empty. If it shows snapshots, hide it on the old volume"
  done
  entries "$source" "$@" >"$lists/old"
  index_attributes <"$lists/old"
  try_attributes

  echo Copying
  mkdir "$staging"
  # Each folder would inherit it from the driver's root, and cp never takes it off.
  chmod g-s "$staging"
  # Whether a lost ACL matters is for the verification to say.
  error=$(cp --archive "$source/." "$staging/" 2>&1 | sed -n '/preserving permissions.*not supported/!{p;q}') || true
  [ -z "$error" ] || fail "$error"
  sync --file-system .
  echo Verifying
  verify "$@"
  publish
  echo Verified
}

give_up() {
  (require_empty 2>/dev/null) || set -- ${EXIT.notEmpty}
  rm -rf "$staging" || true
  exit "$1"
}

[ "$task" = copy ] || { require_empty; exit; }
# In a process group of its own, which a signal can end before the staging folder is erased.
set -m
copy "$@" &
set +m
trap 'kill -- -$!; wait; give_up 143' TERM
wait $! || give_up ${EXIT.failed}
`;
