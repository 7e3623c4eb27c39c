import { isObject, type JsonObject } from '../../core/formats/json.js';
import { EACH, parsePath, type Step } from '../../core/formats/pick-path.js';

/** GraphQL, Slack and JSON-RPC report a failure under these keys of a 200. */
const ERROR_KEYS = ['error', 'errors'];

export interface Picked {
  value: unknown;
  /** The paths that found nothing anywhere. */
  unmatched: string[];
}

/** Flat keys named by the paths, for the value or for each item of a list. What a path does not find is left out. */
export function pick(value: unknown, paths: readonly string[]): Picked {
  const parsed = [...new Set(paths)].map((path) => ({ path, steps: parsePath(path), matched: false }));

  function pickOne(item: unknown, isItem: boolean): JsonObject {
    const entries: [string, unknown][] = [];
    for (const one of parsed) {
      const skipsList = isItem && one.steps[0] === EACH && !Array.isArray(item);
      const found = follow(item, one.steps, skipsList ? 1 : 0);
      if (found === undefined) continue;
      one.matched = true;
      entries.push([one.path, found]);
    }
    return Object.fromEntries(entries);
  }

  // `[0].id` on a list of objects can only mean the list itself.
  const indexesList = (list: unknown[]): boolean =>
    !Array.isArray(list[0]) && parsed.every(({ steps }) => typeof steps[0] === 'number');
  if (Array.isArray(value) && value.length === 0) return { value, unmatched: [] };
  const picked =
    Array.isArray(value) && !indexesList(value)
      ? value.map((item) => pickOne(item, true))
      : { ...pickOne(value, false), ...errorsOf(value, parsed) };
  return { value: picked, unmatched: parsed.filter(({ matched }) => !matched).map(({ path }) => path) };
}

function errorsOf(value: unknown, parsed: { steps: Step[] }[]): JsonObject {
  if (!isObject(value)) return {};
  const reported = (key: string): boolean => Boolean(Array.isArray(value[key]) ? value[key].length : value[key]);
  const keys = ERROR_KEYS.filter((key) => reported(key) && !parsed.some(({ steps }) => steps[0] === key));
  return Object.fromEntries(keys.map((key) => [key, value[key]]));
}

function follow(value: unknown, steps: Step[], at: number): unknown {
  const step = steps[at];
  if (step === undefined) return value;
  if (Array.isArray(value)) {
    if (step !== EACH && /^-?\d+$/.test(String(step))) return follow(value.at(Number(step)), steps, at + 1);
    // `labels.name` on a list can only mean `labels[].name`.
    const found = value.map((item) => follow(item, steps, step === EACH ? at + 1 : at));
    return found.length > 0 && found.every((item) => item === undefined)
      ? undefined
      : found.map((item) => item ?? null);
  }
  if (!isObject(value)) return undefined;
  if (step === EACH) {
    const entries = Object.entries(value).map(([key, item]) => [key, follow(item, steps, at + 1)]);
    const found = entries.filter(([, item]) => item !== undefined);
    return found.length > 0 || entries.length === 0 ? Object.fromEntries(found) : undefined;
  }

  // A key may itself hold dots, as `@odata.nextLink` does.
  let key = String(step);
  for (let next = at + 1; ; next++) {
    const found = Object.hasOwn(value, key) ? follow(value[key], steps, next) : undefined;
    if (found !== undefined || typeof steps[next] !== 'string') return found;
    key += `.${steps[next]}`;
  }
}
