import { ANY, isKnown, WILD, type Word } from '../command/command.js';
import { HOME, isRooted, mayBe, resolvePath } from '../command/paths.js';
import { quoted } from '../command/quoted.js';
import { matchesGlob } from '../glob.js';
import { firstObjection, notKnown, notSpelledOut, type Objection } from './entry.js';
import {
  ACTING_FILES,
  COPY_SUFFIX,
  KEY_DIRECTORY,
  LOGS,
  OPEN_TREES,
  PUBLIC_NAMES,
  SECRET_NAMES,
  SECRET_PATHS,
} from './secret-homes.js';

/** PATH_MAX on Linux. */
const MAX_PATH = 4_096;
const HOMES = SECRET_PATHS.map((path) => path.split('/'));
const OPEN = OPEN_TREES.map((tree) => `${tree}/*`);
const STREAMS = /^\/dev\/(null|zero|u?random|stdin|fd\/63)$/;
/** Opening a device may act, as it does for a watchdog, and a disk holds every secret. gawk dials `/inet`. */
const DEVICES = ['dev', 'inet', 'inet4', 'inet6'];
const ACTING = ACTING_FILES.map((path) => path.split('/'));
/** These programs keep a key in the same file as its certificate. */
const HOLDS_KEY = /(cloudflared|haproxy)\/(.*\/)?cert\.pem$/;
const HOME_DIRECTORY = /^(\/root|\/home(\/[^/]+)?)$/;

/** How much is opened: a file, all that is below a directory, or only such files below it as have been checked by name. */
type Extent = 'file' | 'tree' | 'some';

/** Why showing the content of this path is not a read. */
export function opensSecret(
  word: Word,
  places: readonly string[],
  extent: Extent = 'file',
  windows = false,
): Objection {
  const { shape, text } = word;
  if (STREAMS.test(shape)) return undefined;
  // After a symbolic link, `..` is not where it seems to be.
  if (shape.length > MAX_PATH || /[^./]\.*\/+(\.\/+)*\.\.(\/|$)/.test(shape)) return notSpelledOut(word);
  return firstObjection(isRooted(shape, windows) ? [HOME] : places, (place) => {
    const path = resolvePath(place, shape, windows).toLowerCase();
    if (path.includes(ANY)) return notSpelledOut(word);
    const [root, top = ''] = path.split('/');
    if (root === '' && DEVICES.some((name) => mayBe(top, name))) return notKnown(text);
    const original = path.replace(COPY_SUFFIX, '');
    const isCopy = original !== path && /[^/]$/.test(original) && isKnown(path) && isSecret(original, false);
    if (isCopy || isSecret(path)) return `${quoted(text)} may hold secrets`;
    // Two wildcards are what find hands to `-exec`, and zsh's way to go down a tree.
    const deep = extent === 'tree' || path.includes(WILD + WILD);
    if (acts(path, deep || extent === 'some')) return notKnown(text);
    return deep && !isOpen(path) ? `there may be secrets, such as a \`.env\`, below ${quoted(text)}` : undefined;
  });
}

/** Why a word is not a read even for a program that shows nothing of what it opens, as `blkid /dev/watchdog` is not. */
export function actsWhenOpened({ shape, text }: Word, places: readonly string[]): Objection {
  const paths = places.map((place) => resolvePath(place, shape));
  return paths.some((path) => acts(path, false)) ? notKnown(text) : undefined;
}

function acts(path: string, deep: boolean): boolean {
  const [root, ...segments] = path.split('/');
  const reaches = (file: string[]): boolean =>
    (deep ? segments.length <= file.length : segments.length === file.length) &&
    segments.every((segment, index) => overlaps(segment, file[index] ?? ''));
  return root === '' && ACTING.some(reaches);
}

/** Whether a file name, in which there may be wildcards, can be that of a secret. */
export function mayNameSecret(name: string): boolean {
  return SECRET_NAMES.some((secret) => overlaps(name, secret));
}

function isOpen(path: string): boolean {
  const inTree = OPEN.some((tree) => matchesGlob(tree, `${path}/`));
  return (inTree || LOGS.test(path)) && !KEY_DIRECTORY.test(path);
}

function isSecret(path: string, orAbove = true): boolean {
  const segments = path.split('/').slice(1).filter(Boolean);
  const name = segments.at(-1) ?? '';
  const isPublic = PUBLIC_NAMES.some((glob) => matchesGlob(glob, name)) && !HOLDS_KEY.test(path);
  if (isPublic || path.endsWith('/.ssh/config')) return false;
  if (orAbove && HOME_DIRECTORY.test(path)) return true;
  if (HOMES.some((home) => meets(segments, home, orAbove && path.startsWith('/')))) return true;
  const open = path.includes(WILD) && isOpen(path);
  return segments.some((segment, index) => {
    // A wildcard for a directory, or in an open tree, counts only for what it spells out, as `*.key` does.
    const literally = !segment.startsWith('.') && (index < segments.length - 1 || open);
    return mayNameSecret(literally ? segment.replaceAll(WILD, '') : segment);
  });
}

/** Whether a path is in a home of secrets, or is a directory above one. */
function meets(segments: string[], home: string[], absolute: boolean): boolean {
  const agreesFrom = (start: number): boolean =>
    segments.slice(start, start + home.length).every((segment, index) => overlaps(segment, home[index] ?? ''));
  // Most files in a process's directory are named outright, and are no directories above a home.
  const above = segments[0] !== 'proc' || segments.length >= home.length || segments.length === 1;
  if (absolute && above && agreesFrom(0)) return true;
  return segments.some((first, at) => first === home[0] && at + home.length <= segments.length && agreesFrom(at));
}

/** Whether a shape and a glob have a name in common. It may say so wrongly where both have wildcards. */
function overlaps(shape: string, glob: string): boolean {
  if (isKnown(shape)) return matchesGlob(glob, shape);
  // The shell's wildcards pass over names that start with a dot.
  if (glob.startsWith('.') && !shape.startsWith('.')) return false;
  if (!glob.includes('*')) return mayBe(shape, glob);
  const [ours, theirs] = [shape.split(WILD), glob.split('*')];
  const [head = '', otherHead = '', tail = '', otherTail = ''] = [ours[0], theirs[0], ours.at(-1), theirs.at(-1)];
  // `*.log` is not taken for `id_rsa.log`, nor `*.conf` for `shadow.conf`.
  if (head === '' && otherTail === '' && /^[.-](?!bak|old|orig)\w+$/.test(tail)) return mayBe(shape, theirs.join(''));
  return (
    (head.startsWith(otherHead) || otherHead.startsWith(head)) && (tail.endsWith(otherTail) || otherTail.endsWith(tail))
  );
}
