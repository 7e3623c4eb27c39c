import type { Scrubber } from '../core/call.js';
import { isObject } from '../core/json.js';

const HIDDEN = '[REDACTED]';
const MAX_STRING_CHARS = 4_000;
const MAX_TOTAL_CHARS = 16_000;
const MAX_DEPTH = 8;

const SECRET_NAME = /pass(?:word|wd|phrase)|secret|token|api[-_]?key|private[-_]?key|authorization|cookie|credential/i;
const ASSIGNMENT = new RegExp(
  `((?:${SECRET_NAME.source})[\\w-]{0,30}["']?\\s{0,3}[=:]\\s{0,3}["']?(?:(?:bearer|basic) )?)[^\\s"'&]+`,
  'gi',
);

/** Hides what a text assigns to a name such as `password`. */
export function redactText(text: string, scrub: Scrubber): string {
  const scrubbed = scrub(text);
  const kept = scrubbed.slice(0, MAX_STRING_CHARS).replace(ASSIGNMENT, `$1${HIDDEN}`);
  return scrubbed.length > MAX_STRING_CHARS ? `${kept}… (${text.length} characters)` : kept;
}

/** A caller's input as the audit log keeps it: without secrets, known or likely, and of bounded size. */
export function redact(input: unknown, scrub: Scrubber): unknown {
  let room = MAX_TOTAL_CHARS;

  function visit(value: unknown, depth: number): unknown {
    room -= 8;
    if (room <= 0 || depth > MAX_DEPTH) return '…';
    if (typeof value === 'string') {
      const text = redactText(value, scrub);
      room -= text.length;
      return text;
    }
    if (!Array.isArray(value) && !isObject(value)) return value;
    const entries: [string, unknown][] = [];
    for (const [key, item] of Object.entries(value)) {
      entries.push([String(visit(key, depth)), SECRET_NAME.test(key) ? HIDDEN : visit(item, depth + 1)]);
      if (room <= 0) break;
    }
    return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
  }

  return visit(input, 0);
}
