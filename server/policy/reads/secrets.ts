import { ANY, isKnown, WILD, type Word } from '../command/command.js';
import { HOME, isRooted, mayBe, resolvePath } from '../command/paths.js';
import { quoted } from '../command/quoted.js';
import { matchesGlob } from '../glob.js';
import { firstObjection, notKnown, notSpelledOut, type Objection } from './entry.js';
import { KEY_DIRECTORY, LOGS, OPEN_TREES, PUBLIC_NAMES, SECRET_NAMES, SECRET_PATHS } from './secret-homes.js';

/** PATH_MAX on Linux. */
const MAX_PATH = 4_096;
const HOMES = SECRET_PATHS.map((path) => path.split('/'));
const OPEN = OPEN_TREES.map((tree) => `${tree}/*`);
const STREAMS = /^\/dev\/(null|zero|u?random|stdin|fd\/63)$/;
/** Opening a device may act, as it does for a watchdog, and a disk holds every secret. gawk dials `/inet`. */
const DEVICES = ['dev', 'inet', 'inet4', 'inet6'];
/** Reading these takes the messages away from the logger. */
const QUEUES = /^\/proc\/kmsg$|\/trace_pipe$/;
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
    if ((root === '' && DEVICES.some((name) => mayBe(top, name))) || QUEUES.test(path)) return notKnown(text);
    if (isSecret(path)) return `${quoted(text)} may hold secrets`;
    // Two wildcards are what find hands to `-exec`, and zsh's way to go down a tree.
    const deep = extent === 'tree' || path.includes(WILD + WILD);
    return deep && !isOpen(path) ? `there may be secrets, such as a \`.env\`, below ${quoted(text)}` : undefined;
  });
}

/** Whether a file name, in which there may be wildcards, can be that of a secret. */
export function mayNameSecret(name: string): boolean {
  return SECRET_NAMES.some((secret) => overlaps(name, secret));
}

function isOpen(path: string): boolean {
  const inTree = OPEN.some((tree) => matchesGlob(tree, `${path}/`));
  return (inTree || LOGS.test(path)) && !KEY_DIRECTORY.test(path);
}

function isSecret(path: string): boolean {
  const segments = path.split('/').slice(1).filter(Boolean);
  const name = segments.at(-1) ?? '';
  if (PUBLIC_NAMES.some((glob) => matchesGlob(glob, name)) || path.endsWith('/.ssh/config')) return false;
  if (HOME_DIRECTORY.test(path) || HOMES.some((home) => meets(segments, home, path.startsWith('/')))) return true;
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
