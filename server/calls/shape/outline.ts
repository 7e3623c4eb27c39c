import { isObject } from '../../core/formats/json.js';
import { EACH, extendPath } from '../../core/formats/pick-path.js';

const SAMPLE = 100;
const MAX_KEYS = 200;
const MAX_LEVELS = 8;
const MAX_PATH_CHARS = 200;
/** With MAX_LEVELS, this keeps every path within the steps that `pick` takes. */
const MAX_LISTS_IN_LISTS = 2;

/** A path, and a sample of the values found there. */
type Branch = [path: string, values: unknown[]];

/** The paths that `pick` can take, in at most `room` characters of JSON. Shallow ones are spelled out first. */
export function outline(value: unknown, room: number): string[] {
  let left = room - 2;
  const cost = (branches: Branch[]): number => branches.reduce((sum, [p]) => sum + JSON.stringify(p).length + 1, 0);
  let branches = branchesOf(['', Array.isArray(value) ? value.slice(0, SAMPLE) : [value]]).filter((branch) => {
    const fits = cost([branch]) <= left;
    if (fits) left -= cost([branch]);
    return fits;
  });

  for (let level = 1; level < MAX_LEVELS; level++) {
    branches = branches.flatMap((branch): Branch[] => {
      const children = branchesOf(branch);
      const extra = cost(children) - cost([branch]);
      if (children.length === 0 || extra > left) return [[branch[0], []]];
      left -= extra;
      return children;
    });
  }
  return branches.map(([path]) => path);
}

function branchesOf([path, values]: Branch, lists = 0): Branch[] {
  const byKey = new Map<string, unknown[]>();
  for (const object of values.filter(isObject)) {
    for (const key of Object.keys(object).slice(0, MAX_KEYS)) {
      if (!byKey.has(key) && byKey.size < MAX_KEYS) byKey.set(key, []);
      byKey.get(key)?.push(object[key]);
    }
  }
  const items = values.flatMap((value) => (Array.isArray(value) ? value.slice(0, SAMPLE) : [])).slice(0, SAMPLE);
  const descends = items.length > 0 && lists < MAX_LISTS_IN_LISTS;
  const inLists = descends ? branchesOf([extendPath(path, EACH), items], lists + 1) : [];
  const own = [...byKey].map(([key, found]): Branch => [extendPath(path, key), found]);
  return [...own, ...inLists].filter(([child]) => child.length <= MAX_PATH_CHARS);
}
