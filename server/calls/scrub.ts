import type { Scrubber } from '../core/call.js';
import { isObject } from '../core/formats/json.js';
import type { Result } from '../core/tool.js';

/** Scrubs every string of a result, keys included, and its image. A payload is scrubbed as it is decoded. */
export function scrubResult({ success, image, payload, ...fields }: Result, scrub: Scrubber): Result {
  const scrubbed: Result = { success };
  for (const name of Object.keys(fields)) scrubbed[name] = scrubValue(fields[name], scrub);
  if (image) scrubbed.image = { ...image, bytes: scrubBytes(Buffer.from(image.bytes), scrub) };
  if (payload) scrubbed.payload = payload;
  return scrubbed;
}

/** Latin-1 maps each byte to one character and back, so bytes that hold no secret stay exact. */
export function scrubBytes(bytes: Buffer, scrub: Scrubber): Buffer {
  const text = bytes.toString('latin1');
  const scrubbed = scrub(text);
  return scrubbed === text ? bytes : Buffer.from(scrubbed, 'latin1');
}

function scrubValue(value: unknown, scrub: Scrubber): unknown {
  if (typeof value === 'string') return scrub(value);
  if (Array.isArray(value)) return value.map((item) => scrubValue(item, scrub));
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [scrub(key), scrubValue(item, scrub)]));
}
