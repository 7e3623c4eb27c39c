import { unescape as percentDecode } from 'node:querystring';
import { pathReadings } from '../../core/formats/path-readings.js';
import { matchesSegments } from '../glob.js';

/**
 * The ways to write a path in a list: whole, and from within the connection's base path. An API may be mounted under
 * `/tools/grafana`, and a connection may be based at `/api/v4`, where the lists say `/api/v4/…` all the same.
 */
export function spellingsOf(path: string, pathPrefix: string): string[] {
  if (!pathPrefix) return [path];
  const bases = pathPrefix.split('/').map((_, index, parts) => parts.slice(0, index + 1).join('/'));
  return bases
    .filter((base) => path.toLowerCase().startsWith(`${base.toLowerCase()}/`))
    .map((base) => path.slice(base.length));
}

/** For what makes a read: every way in which a server may take the path must be on the list, to the letter. */
export function matchesEveryReading(globs: readonly string[], spellings: readonly string[]): boolean {
  const isListed = (path: string): boolean => globs.some((glob) => matchesSegments(exactly(glob), exactly(path)));
  return globs.length > 0 && spellings.some((spelling) => pathReadings(spelling).every(isListed));
}

/** For what makes a write: one way is enough, in any letter case. */
export function matchesAnyReading(globs: readonly string[], spellings: readonly string[]): boolean {
  if (globs.length === 0) return false;
  const readings = spellings.flatMap(pathReadings).map(loosely);
  return globs.map(loosely).some((glob) => readings.some((path) => matchesSegments(glob, path)));
}

/** The paths of the entries that list one of `methods`. */
export function pathsListedFor(list: readonly string[], methods: readonly string[]): string[] {
  return list.flatMap((entry) => {
    const [method = '', path = ''] = entry.split(' ');
    return methods.includes(method) ? path : [];
  });
}

function exactly(path: string): string[] {
  return path.replace(/(?<=.)\/$/, '').split('/');
}

function loosely(path: string): string[] {
  return path.split('/').flatMap((segment) => percentDecode(segment).toLowerCase().normalize() || []);
}
