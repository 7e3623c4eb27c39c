import type { Scrubber } from '../core/call.js';
import { Digits, isObject } from '../core/formats/json.js';
import { markSpans, REDACTED } from '../core/secrets.js';
import { likelySecrets } from './redact/likely.js';
import { isIdName, isSecretName } from './redact/names.js';

const MAX_STRING_CHARS = 4_000;
/** A whole input may take as much room as this many strings of the longest kind. */
const MAX_STRINGS = 4;
const MAX_DEPTH = 8;

/** This much is read beyond the cut, so that a secret which lies across it is still recognised. */
const LOOKAHEAD_CHARS = 1_000;

/** Most of what a call records is such a word, which is never taken for a secret by its looks. */
const SHORT_WORD = /^[\w./-]{0,19}$/;

/** Hides known secrets and likely ones, and cuts the text. With `isId`, looking random is no reason to hide. */
export function redactText(text: string, scrub: Scrubber, maxChars = MAX_STRING_CHARS, isId = false): string {
  const scrubbed = scrub(text);
  if (SHORT_WORD.test(scrubbed)) return scrubbed;
  const spans = likelySecrets(scrubbed.slice(0, maxChars + LOOKAHEAD_CHARS), isId).filter(([at]) => at < maxChars);
  const kept = markSpans(scrubbed.slice(0, maxChars), spans);
  return scrubbed.length > maxChars ? `${kept}… (${text.length} characters)` : kept;
}

/** Hides the same in one field of a record, and cuts nothing. */
export function redactField(text: string, scrub: Scrubber, name: string): string {
  return redactText(text, scrub, Number.POSITIVE_INFINITY, isIdName(name));
}

/** A caller's input as the audit log keeps it: without secrets, known or likely, and of bounded size. */
export function redact(input: unknown, scrub: Scrubber, maxChars = MAX_STRING_CHARS): unknown {
  let room = maxChars * MAX_STRINGS;

  function visit(value: unknown, depth: number, name = ''): unknown {
    room -= 8;
    if (room <= 0 || depth > MAX_DEPTH) return '…';
    if (typeof value === 'string' || value instanceof Digits) {
      const text = redactText(String(value), scrub, maxChars, isIdName(name));
      room -= text.length;
      return text;
    }
    if (typeof value === 'number') return scrub(String(value)) === String(value) ? value : REDACTED;
    if (Array.isArray(value)) {
      const items: unknown[] = [];
      for (let index = 0; index < value.length && room > 0; index++) items.push(visit(value[index], depth + 1, name));
      return items.length < value.length ? [...items, '…'] : items;
    }
    if (!isObject(value)) return value;
    const entries: [string, unknown][] = [];
    // As in {"name": "DB_PASSWORD", "value": "…"}.
    const namesSecret = [value.name, value.key].some((it) => typeof it === 'string' && isSecretName(it));
    for (const [key, item] of Object.entries(value)) {
      const secret = isSecretName(key) || (namesSecret && key === 'value');
      entries.push([String(visit(key, depth)), secret ? REDACTED : visit(item, depth + 1, key)]);
      if (room <= 0) break;
    }
    return Object.fromEntries(entries);
  }

  return visit(input, 0);
}
