import type { Scrubber } from '../core/call.js';
import { isObject } from '../core/json.js';
import type { Result } from '../core/tool.js';

/** Scrubs every string of a result, keys included, before anything is cut or picked. */
export function scrubResult({ success, image, ...fields }: Result, scrub: Scrubber): Result {
  const scrubbed = Object.entries(fields).map(([name, value]) => [name, scrubValue(value, scrub)]);
  return { success, ...Object.fromEntries(scrubbed), ...(image && { image }) };
}

function scrubValue(value: unknown, scrub: Scrubber): unknown {
  if (typeof value === 'string') return scrub(value);
  if (Array.isArray(value)) return value.map((item) => scrubValue(item, scrub));
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [scrub(key), scrubValue(item, scrub)]));
}
