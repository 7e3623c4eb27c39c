import { matchesGlob } from '../glob.js';
import { ANY, WILD, type Word } from './command.js';

/** Where a command starts when the call gives no cwd. Its real path is not known. */
export const HOME = '~';
const MAX_PLACES = 8;
const MAX_PLACE_LENGTH = 1_024;

/** Whether `text` is among the things that a shape may stand for. */
export function mayBe(shape: string, text: string): boolean {
  return matchesGlob(shape.replaceAll(ANY, '*').replaceAll(WILD, '*'), text);
}

/** A Windows path in the one spelling that is compared. */
export function foldWindowsPath(path: string): string {
  return path.replaceAll('\\', '/').toLowerCase();
}

/** Whether a path means the same from every directory. */
export function isRooted(shape: string, windows = false): boolean {
  return /^[/~]/.test(shape) || shape.startsWith(ANY) || (windows && /^[a-z]+:/.test(shape));
}

/**
 * The shape of the path that `shape` names from `place`, without dot segments. It starts with `/`, a drive, a home
 * or ANY: an unknown part may hold `../`, so nothing before it counts.
 */
export function resolvePath(place: string, shape: string, windows = false): string {
  const path = isRooted(shape, windows) ? shape : `${place}/${shape}`;
  const [first = '', ...segments] = path.slice(Math.max(0, path.lastIndexOf(ANY))).split('/');
  let root = first;
  let kept: string[] = [];
  for (const segment of segments) {
    if (segment === '' || segment === '.') continue;
    if (segment === '..') {
      if (kept.pop() === undefined && root !== '' && !root.endsWith(':')) root = ANY;
    } else if (mayClimb(segment, windows)) [root, kept] = [ANY, []];
    else kept.push(segment);
  }
  return [root, ...kept].join('/') || '/';
}

/** Most shells let `.*` match `..`, and Windows drops a name's trailing dots and spaces. */
function mayClimb(segment: string, windows: boolean): boolean {
  return segment.startsWith('.') && (mayBe(segment, '..') || (windows && /^[. ]+$/.test(segment)));
}

export function isWithin(path: string, directory: string): boolean {
  return path === directory || path.startsWith(directory === '/' ? '/' : `${directory}/`);
}

/** Where `cd` with these arguments leads from each of `places`. */
export function destinations(places: readonly string[], args: readonly Word[], windows = false): string[] {
  const target = args.find(({ shape }) => !/^(-[a-z-]+|-[LP]+)$/.test(shape) && !(windows && shape === '/d'));
  const shape = /^(-|[+-]\d+)$/.test(target?.shape ?? '') ? ANY : (target?.shape ?? HOME);
  return mergePlaces(places.map((place) => resolvePath(place, shape, windows)));
}

export function mergePlaces(...lists: (readonly string[])[]): string[] {
  const places = [...new Set(lists.flat())];
  return places.length > MAX_PLACES || places.some((place) => place.length > MAX_PLACE_LENGTH) ? [ANY] : places;
}
