import { conventionsOf } from '../../core/apis/conventions.js';

/** Stands for a name that no rule spells out. */
const SOME_NAME = '_';

/** The path as its API's documentation writes it, where that leaves out a start such as `/api/v1`. */
export function shortPaths(service: string | undefined, path: string): string[] {
  const { root } = conventionsOf(service);
  const at = root ? path.toLowerCase().indexOf(`${root}/`) : -1;
  return root && at >= 0 ? [path.slice(0, at) + path.slice(at + root.length)] : [];
}

/**
 * The paths by name that a path by id may stand for, as far as they could match `glob`. Which name an id has cannot be
 * told from here, so each run of the glob's own segments is tried as that name.
 */
export function namedPaths(service: string | undefined, path: string, glob: string): string[] {
  const segments = path.toLowerCase().split('/');
  const names = [SOME_NAME, SOME_NAME, ...glob.split('/').filter(Boolean), SOME_NAME, SOME_NAME];
  return (conventionsOf(service).ids ?? []).flatMap(({ byId, byName, segments: length }) => {
    const at = segments.indexOf(byId);
    // Rails reads `7x` as 7, except where a name may stand in the same place.
    const id = byId === byName ? /^\+?\d+(?:\.json)?$/ : /^[\s+]*\d/;
    if (at < 0 || !id.test(segments[at + 1] ?? '')) return [];
    return names
      .slice(length - 1)
      .map((_, start) => names.slice(start, start + length))
      .filter((name) => !/^\d+$/.test(name.join('/')))
      .map((name) => segments.toSpliced(at, 2, byName, ...name).join('/'));
  });
}

/** The other way round: the paths by id that a path by name may stand for, with the numbers that `glob` spells out. */
export function numberedPaths(service: string | undefined, path: string, glob: string): string[] {
  const [segments, wanted] = [path.toLowerCase().split('/'), glob.toLowerCase().split('/')];
  return (conventionsOf(service).ids ?? []).flatMap(({ byId, byName, segments: length }) => {
    const at = segments.indexOf(byName);
    const name = segments.slice(at + 1, at + 1 + length).filter(Boolean);
    const id = wanted.find((it, index) => wanted[index - 1] === byId && /^\d+$/.test(it));
    if (!id || at < 0 || name.length < length || (byId === byName && /^\d+$/.test(name.join('')))) return [];
    return segments.toSpliced(at, 1 + length, byId, id).join('/');
  });
}
