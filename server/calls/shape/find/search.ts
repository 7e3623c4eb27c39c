import { isObject, type JsonObject, parseJson, stringifyJson } from '../../../core/formats/json.js';
import type { Search } from '../../../core/payload.js';
import { adding } from '../fields.js';
import { searchJson } from './json.js';
import { searchText } from './lines.js';
import { isOpenApi, openApiIn, searchOpenApi } from './openapi.js';

const PATTERN = /\.[*+]|\\[bdsw.(]|^\^|\$$|\[[^\]]+-[^\]]+\]/;

/** A body narrowed down, and the fields that say how. */
export async function searchBody(body: unknown, search: Search): Promise<JsonObject & { body: unknown }> {
  const { find } = search;
  const document = typeof body === 'string' && find ? await openApiIn(body) : body;
  if (find && isOpenApi(document)) {
    const { value, matches, hint } = searchOpenApi(document, find);
    // Going through JSON drops the fields that an operation does not have.
    if (matches) return { matches, ...(hint && { hint }), body: parseJson(stringifyJson(value)) };
  }
  if (typeof body === 'string') {
    const { text, matches, note } = searchText(body, search);
    return { ...factsOf(search, matches, note), body: text };
  }
  const { value, matches } = searchJson(body, search);
  return { ...factsOf(search, matches), body: value };
}

/** Narrows down the named text fields, at any depth. Undefined if there is none. */
export function searchFields(fields: JsonObject, names: readonly string[], search: Search): JsonObject | undefined {
  let wasApplied = false;

  function within(object: JsonObject): JsonObject {
    const narrowed = { ...object };
    let matches: number | undefined;
    let note: string | undefined;
    for (const [key, value] of Object.entries(object)) {
      if (Array.isArray(value)) narrowed[key] = value.map((item) => (isObject(item) ? within(item) : item));
      if (typeof value !== 'string' || !names.includes(key)) continue;
      const found = searchText(value, search);
      [narrowed[key], note, wasApplied] = [found.text, note ?? found.note, true];
      if (found.matches !== undefined) matches = (matches ?? 0) + found.matches;
    }
    return adding(narrowed, factsOf(search, matches, note));
  }

  const narrowed = within(fields);
  return wasApplied ? narrowed : undefined;
}

function factsOf({ find = '' }: Search, matches?: number, note?: string): JsonObject {
  const said = matches === 0 && PATTERN.test(find) ? 'find takes plain text, not a pattern' : note;
  return { ...(matches !== undefined && { matches }), ...(said && { note: said }) };
}
