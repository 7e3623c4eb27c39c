import { isObject, type JsonObject } from '../../core/formats/json.js';
import { boundary, largest, type SizeOf } from './measure.js';

const MIN_SHOWN = 100;
/** A shorter middle would save nothing over its marker. */
const MIN_MIDDLE = 60;
const MAX_LABEL_CHARS = 100;

type Split = [head: string, middle: string, tail: string];

/**
 * Two results out of one: the first with the head and tail of each stream, sharing `room` evenly, and the second
 * with their middles. Just the result itself if no stream is long.
 */
export function splitStreams(result: JsonObject, names: readonly string[], room: number, sizeOf: SizeOf): unknown[] {
  function split(key: string, value: unknown, shown: number): Split | undefined {
    if (typeof value !== 'string' || !names.includes(key) || value.length < shown + MIN_MIDDLE) return undefined;
    const half = Math.floor(shown / 2);
    const [start, end] = [boundary(value, half), boundary(value, value.length - half)];
    return [value.slice(0, start), value.slice(start, end), value.slice(end)];
  }

  function ends(value: unknown, shown: number, key = ''): unknown {
    if (Array.isArray(value)) return value.map((item) => ends(item, shown));
    if (isObject(value)) return Object.fromEntries(Object.entries(value).map(([k, item]) => [k, ends(item, shown, k)]));
    const parts = split(key, value, shown);
    return parts ? `${parts[0]}\n[… ${parts[1].length} characters: read them with cursor …]\n${parts[2]}` : value;
  }

  function middles(value: unknown, shown: number, key = ''): unknown {
    if (Array.isArray(value)) {
      const items = value.map((item) => middles(item, shown)).filter((item) => item !== undefined);
      return items.length > 0 ? items : undefined;
    }
    if (!isObject(value)) return split(key, value, shown)?.[1];
    const entries = Object.entries(value);
    const found = entries.map(([k, item]) => [k, middles(item, shown, k)]).filter(([, item]) => item !== undefined);
    // Short fields, such as a host's name, say whose output this is.
    const labels = entries.filter(
      ([k, item]) => typeof item === 'string' && item.length <= MAX_LABEL_CHARS && !names.includes(k),
    );
    return found.length > 0 ? Object.fromEntries([...labels, ...found]) : undefined;
  }

  const shown = largest(MIN_SHOWN, room, (candidate) => sizeOf(ends(result, candidate)) <= room);
  const rest = middles(result, shown);
  return rest === undefined ? [result] : [ends(result, shown), rest];
}
