import { unescape as percentDecode } from 'node:querystring';
import { ReacherError } from '../errors.js';

const MAX_READINGS = 128;
/** Each reading is matched against each rule, so a long path may have fewer. */
const MAX_CHARS_IN_ALL = 65_536;

/** What servers, proxies and frameworks do to a path before routing it, in any order. */
const REWRITES: readonly ((path: string) => string)[] = [
  percentDecode,
  (path) => path.replace(/%2e/gi, '.'),
  (path) => path.replaceAll('\\', '/'),
  (path) => path.replace(/;[^/]*/g, ''),
  (path) => path.replace(/\/{2,}/g, '/'),
  (path) => path.split(/[?#\0]/, 1).join(''),
  removeDotSegments,
];

/** Every path that an upstream may take `path` for. The first is the path as typed. */
export function pathReadings(path: string): string[] {
  if (!/[%\\;]|\/[/.]/.test(path)) return [path];
  const readings = new Set([path]);
  for (const reading of readings) {
    for (const rewrite of REWRITES) readings.add(rewrite(reading));
    if (readings.size > Math.min(MAX_READINGS, MAX_CHARS_IN_ALL / path.length)) {
      throw new ReacherError('invalid_input', 'The path is encoded in too many layers to be judged', {
        hint: 'Write it without dot segments or repeated percent-encoding.',
      });
    }
  }
  return [...readings];
}

/** RFC 3986, section 5.2.4. */
function removeDotSegments(path: string): string {
  const kept: string[] = [];
  for (const segment of path.split('/').slice(1)) {
    if (segment === '..') kept.pop();
    else if (segment !== '.') kept.push(segment);
  }
  return `/${[...kept, ...(/\/\.\.?$/.test(path) ? [''] : [])].join('/')}`;
}
