import { isObject, stringifyJson } from '../../../core/formats/json.js';
import type { Search } from '../../../core/payload.js';
import { createSizeOf } from '../measure.js';
import { searchText } from './lines.js';
import { alternativesOf, fold, needleOf } from './needle.js';

/** A larger item is itself narrowed down, since it would take pages to find the text in it. */
const MAX_WHOLE_ITEM = 50_000;
/** A field up to this size, such as an id or a total, stays beside one that matched. */
const MAX_LABEL = 200;

export interface FoundIn {
  value: unknown;
  matches?: number;
}

/** The value in its own shape, with only the items, fields and lines that hold the text, or only the last ones. */
export function searchJson(root: unknown, search: Search): FoundIn {
  const { find, tail = Infinity } = search;
  if (find === undefined) return { value: lastOf(root, search) };

  // Items are searched as compact JSON, so that `"state": "open"` finds a field with its value.
  const spellings = (one: string): string[] => [one, JSON.stringify(one).slice(1, -1), one.replace(/":\s+/g, '":')];
  const needle = needleOf(alternativesOf(find).flatMap(spellings));
  const holds = (value: unknown): boolean => needle.isIn(fold(stringifyJson(value)));
  const sizeOf = createSizeOf();
  let matches = 0;

  function counted(value: unknown, count = 1): unknown {
    matches += count;
    return value;
  }

  /** Undefined if nothing in it holds the text. */
  function narrow(value: unknown, key = ''): unknown {
    if (Array.isArray(value)) {
      const items = value.flatMap((item) => {
        const found = sizeOf(item) > MAX_WHOLE_ITEM ? narrow(item) : holds(item) ? counted(item) : undefined;
        return found === undefined ? [] : [found];
      });
      return items.length > 0 ? items.slice(-tail) : undefined;
    }
    if (isObject(value)) return narrowObject(value);
    if (typeof value !== 'string' || value.length <= MAX_LABEL) {
      return needle.isIn(fold(`${stringifyJson(key)}:${stringifyJson(value)}`)) ? counted(value) : undefined;
    }
    const lines = searchText(value, search);
    return lines.matches ? counted(lines.text, lines.matches) : undefined;
  }

  function narrowObject(object: Record<string, unknown>): unknown {
    const entries = Object.entries(object);
    const found = entries.map(([key, item]) => (needle.isIn(fold(key)) ? counted(item) : narrow(item, key)));
    if (found.every((item) => item === undefined)) return undefined;
    // An object with many keys is a map, whose other entries say nothing about the one that matched.
    const isLabel = (item: unknown): boolean =>
      entries.length <= 30 && !Array.isArray(item) && !isObject(item) && sizeOf(item) <= MAX_LABEL;
    return Object.fromEntries(
      entries.flatMap(([key, item], i) =>
        found[i] !== undefined ? [[key, found[i]]] : isLabel(item) ? [[key, item]] : [],
      ),
    );
  }

  const value = narrow(root) ?? (Array.isArray(root) ? [] : {});
  return { value, matches };
}

function lastOf(value: unknown, search: Search): unknown {
  if (Array.isArray(value)) return value.slice(-(search.tail ?? 1));
  if (typeof value === 'string') return searchText(value, search).text;
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, lastOf(item, search)]));
}
