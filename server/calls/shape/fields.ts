import type { JsonObject } from '../../core/formats/json.js';

/** Adds fields to a result. A `note` or `hint` joins the one that is there, so that neither is lost. */
export function adding(fields: JsonObject, more: JsonObject = {}): JsonObject {
  const joined = { ...fields };
  for (const [key, value] of Object.entries(more)) {
    const earlier = joined[key];
    const joins = (key === 'note' || key === 'hint') && typeof earlier === 'string' && earlier !== value;
    if (value !== undefined) joined[key] = joins ? `${earlier.replace(/\.?$/, '.')} ${value}` : value;
  }
  return joined;
}
