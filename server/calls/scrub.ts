import type { Call, Scrubber } from '../core/call.js';
import { isObject } from '../core/formats/json.js';
import type { Result } from '../core/tool.js';

/** Scrubs every string of a result, keys included, and its image. A payload is scrubbed as it is decoded. */
export function scrubResult({ success, image, payload, saved, ...fields }: Result, scrub: Scrubber): Result {
  const scrubbed: Result = { success };
  for (const name of Object.keys(fields)) scrubbed[name] = scrubValue(fields[name], scrub);
  if (image) scrubbed.image = { ...image, bytes: scrubBytes(Buffer.from(image.bytes), scrub) };
  if (payload) scrubbed.payload = payload;
  if (saved) scrubbed.saved = saved;
  return scrubbed;
}

/** Latin-1 maps each byte to one character and back, so bytes that hold no secret stay exact. */
function scrubBytes(bytes: Buffer, scrub: Scrubber): Buffer {
  const text = bytes.toString('latin1');
  const scrubbed = scrub(text);
  return scrubbed === text ? bytes : Buffer.from(scrubbed, 'latin1');
}

/** Scrubs each string and number of a JSON text by itself, so that it stays JSON. Such a number becomes a string. */
export function scrubJson(json: string, { scrub, holdsSecret }: Call): { text: string; isJson: boolean } {
  if (!holdsSecret(json)) return { text: json, isJson: true };
  let [text, done] = ['', 0];
  // With the escapes blanked out, every quote that is left starts or ends a string.
  for (const { index, 0: blanked } of json.replace(/\\./g, '__').matchAll(/"[^"]*"|-?\d[\d.eE+-]*/g)) {
    const token = json.slice(index, index + blanked.length);
    const value: string = token.startsWith('"') ? JSON.parse(token) : token;
    const scrubbed = scrub(value);
    if (scrubbed === value) continue;
    text += json.slice(done, index) + JSON.stringify(scrubbed);
    done = index + token.length;
  }
  text += json.slice(done);
  // A secret that is itself a piece of JSON lies across several values, and hiding it comes first.
  return holdsSecret(text) ? { text: scrub(text), isJson: false } : { text, isJson: true };
}

function scrubValue(value: unknown, scrub: Scrubber): unknown {
  if (typeof value === 'string') return scrub(value);
  if (Array.isArray(value)) return value.map((item) => scrubValue(item, scrub));
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [scrub(key), scrubValue(item, scrub)]));
}
