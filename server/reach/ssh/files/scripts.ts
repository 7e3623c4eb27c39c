/**
 * What `/bin/sh` runs on a host to read and write files, so that no SFTP is needed. The path is `$1`, and never part of
 * a script. A script answers with a line on stdout, which is `error WORD` if it gives up.
 */

/** The most of a file that is held whole, to be shown, edited or compared. */
export const MAX_EDITABLE_BYTES = 2 * 1024 * 1024;
/** Such a file is held as bytes, as text and in a result or a diff. */
export const COPIES_HELD = 4;
/** How long a file that was sent ahead as stdin waits for its command. */
const UNCLAIMED_SECONDS = 120;

/** openssl comes first because it uses the processor's instructions for SHA-256, which sha256sum often does not. */
const FUNCTIONS = `
set -f
LC_ALL=C CDPATH=
export LC_ALL
fail() { echo "error $1"; exit 1; }
for tool in 'openssl dgst -sha256 -r' sha256sum 'shasum -a 256' 'sha256 -q' ''; do
  [ -z "$tool" ] || $tool </dev/null >/dev/null 2>&1 && break
done
[ -n "$tool" ] || fail no_sum
sum() { $tool | cut -c 1-64; }
facts() { set -- $(ls -lnd "$1"); links=$2 owner=$3:$4 size=$5 rights=\${1%[.@]}; }
receive() {
  cat >"$1" || fail not_stored
  [ "$(sum <"$1")" = "$2" ] || fail damaged
}`;

/**
 * Follows links, enters the file's directory, and leaves its name in `name`. In a sticky directory, the system may
 * forbid following another's link, which then looks as if it led nowhere. A line break in a name would cut an answer short.
 */
const LOCATE = `
path=$1 hops=0
while [ -L "$path" ]; do
  [ $((hops += 1)) -le 40 ] || fail bad_link
  [ -e "$path" ] || [ ! -k "\${path%/*}/" ] || fail bad_link
  link=$(readlink "$path" && echo .) || fail bad_link
  link=\${link%??}
  case $link in /*) path=$link ;; *) path=\${path%/*}/$link ;; esac
done
[ ! -d "$path" ] || fail directory
cd -P "\${path%/*}/" || fail no_directory
name=\${path##*/}
real=\${PWD%/}/$name
case $real in *'\n'*) fail odd_name ;; esac
[ ! -e "./$name" ] || [ -f "./$name" ] || fail special`;

/** What to do with a file that is too large to hold whole. With `always`, also with a small one. */
export type Large = { stream: number; always: boolean } | { lines: [from: number, to: number] } | 'sum';

/**
 * Answers `missing 0 PATH`, or `whole`, `large` or `too_large` with the size and the path, and then the bytes. A sum
 * goes to stderr. A file in /proc has the size 0 whatever it holds, and a log grows while it is read.
 */
export function readScript(large: Large): string {
  const isStream = typeof large === 'object' && 'stream' in large;
  return `${FUNCTIONS}${LOCATE}
[ -e "./$name" ] || { printf 'missing 0 %s\\n' "$real"; exit; }
[ -r "./$name" ] || fail unreadable
facts "./$name"
if [ "$size" -le ${isStream && large.always ? 0 : MAX_EDITABLE_BYTES} ]; then
  printf 'whole %s %s\\n' "$size" "$real"
  exec head -c ${MAX_EDITABLE_BYTES + 1} "./$name"
fi
${isStream ? `[ "$size" -le ${large.stream} ] || { printf 'too_large %s %s\\n' "$size" "$real"; exit; }` : ''}
printf 'large %s %s\\n' "$size" "$real"
${onLarge(large)}`;
}

function onLarge(large: Large): string {
  if (large === 'sum') return 'sum <"./$name" >&2';
  if ('stream' in large) return 'head -c "$size" "./$name" | sum >&2 &\nhead -c "$size" "./$name" && wait';
  const [from, to] = large.lines;
  return `tail -n +${from} "./$name" | head -n ${to - from + 1} | head -c ${MAX_EDITABLE_BYTES + 1}`;
}

/** Where the path must lead at the moment of writing, and the SHA-256 of the file there. Without one, there is no file. */
export type Expected = { realPathSha256: string; sha256: string | undefined } | 'anything';

/**
 * Answers `ready`, takes the bytes, and answers `written` or `created`. They go to a private directory beside the file,
 * and only a whole, checked copy is renamed into place. GNU cp carries over ACLs and extended attributes too; an old one
 * empties the copy, so it goes first. With flock, two writers cannot both find the file as they expect it.
 */
export function writeScript(id: string, sha256: string, expected: Expected): string {
  const [samePlace, sameFile] = checksOf(expected);
  return `${FUNCTIONS}${LOCATE}
${samePlace}
[ ! -e "./$name" ] || [ -w "./$name" ] || fail unwritable
work=\${PWD%/}/.reacher-${id}
(umask 077 && mkdir "$work") || fail closed_directory
trap 'rm -f "$work/new"; rmdir "$work"' EXIT
trap 'exit 1' HUP INT PIPE TERM
cd -P "$work" && [ -O . ] && true >new || fail closed_directory
did=created
if [ -e "../$name" ]; then
  did=written
  facts "../$name"
  [ "$links" = 1 ] || fail linked
  was="$rights $owner"
  mode=$(stat -c %a "../$name" 2>/dev/null || stat -f %Mp%Lp "../$name")
  cp --attributes-only --preserve=all "../$name" new 2>/dev/null
  chown "$owner" new 2>/dev/null
fi
echo ready
receive new ${sha256}
if [ $did = written ]; then
  chmod "$mode" new && touch new && facts new
  [ "$rights $owner" = "$was" ] || fail other_owner
fi
sync new 2>/dev/null
if command -v flock >/dev/null && [ -r .. ]; then exec 9<..; flock -w 10 9 2>/dev/null; fi
${sameFile}
mv -f new "../$name" || fail not_renamed
echo $did`;
}

function checksOf(expected: Expected): [place: string, file: string] {
  if (expected === 'anything') return ['', ''];
  const { realPathSha256, sha256 } = expected;
  return [
    `[ "$(printf %s "$real" | sum)" = ${realPathSha256} ] || fail moved`,
    sha256
      ? `[ -f "../$name" ] && [ "$(sum <"../$name")" = ${sha256} ] || fail changed`
      : '[ ! -e "../$name" ] || fail exists',
  ];
}

/** Answers `ready`, takes the bytes, and answers `staged PATH`. The command that reads them removes them first. */
export function stageScript(id: string, sha256: string): string {
  return `${FUNCTIONS}
umask 077
set -C
for place in "\${TMPDIR:-/var/tmp}" /tmp "$HOME"; do [ -d "$place" ] && [ -w "$place" ] && break; done
staged=$place/reacher-stdin-${id}
trap 'rm -f "$staged"' EXIT
trap 'exit 1' HUP INT PIPE TERM
echo ready
receive "$staged" ${sha256}
(
  trap '' HUP
  while [ -e "$staged" ] && [ $((waited += 1)) -le ${UNCLAIMED_SECONDS} ]; do sleep 1; done
  rm -f "$staged"
) </dev/null >/dev/null 2>&1 &
trap - EXIT
printf 'staged %s\\n' "$staged"`;
}
