import { isObject, type JsonObject, stringifyJson } from '../../core/formats/json.js';

/** Smaller values are cheaper to measure again than to remember. */
const WORTH_REMEMBERING = 1_000;

/** Fields up to this size keep their order, come before the larger ones, and are split only if they must be. */
export const SMALL = 200;

export type Entry = [key: string | number, value: unknown];
export type SizeOf = (value: unknown) => number;

/** Measures values as compact JSON, each large one only once. */
export function createSizeOf(): SizeOf {
  const known = new WeakMap<object, number>();
  return function sizeOf(value): number {
    if (!Array.isArray(value) && !isObject(value)) {
      return (typeof value === 'string' ? stringifyJson(value) : String(value)).length;
    }
    let size = known.get(value) ?? 0;
    if (size > 0) return size;
    if (Array.isArray(value)) for (const item of value) size += sizeOf(item) + 1;
    else for (const key of Object.keys(value)) size += sizeOf(key) + sizeOf(value[key]) + 2;
    size = Math.max(size + 1, 2);
    if (size > WORTH_REMEMBERING) known.set(value, size);
    return size;
  };
}

/** An object's keys, smallest value first, so that a status or a total is never behind the bulk. */
export function inPageOrder(object: JsonObject, sizeOf: SizeOf): string[] {
  const sized = Object.keys(object).map((key) => ({ key, size: Math.max(sizeOf(object[key]), SMALL) }));
  return sized.sort((a, b) => a.size - b.size).map(({ key }) => key);
}

/** The largest number from `low` to `high` that fits, or `low` if none does. */
export function largest(low: number, high: number, fits: (candidate: number) => boolean): number {
  let [best, limit] = [low, high];
  while (best < limit) {
    const middle = Math.ceil((best + limit) / 2);
    if (fits(middle)) best = middle;
    else limit = middle - 1;
  }
  return best;
}

/** `at`, or one less where that would part a surrogate pair. */
export function boundary(text: string, at: number): number {
  return (text.codePointAt(at - 1) ?? 0) > 0xffff ? at - 1 : at;
}
