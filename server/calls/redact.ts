import type { Scrubber } from '../core/call.js';
import { Digits, isObject } from '../core/formats/json.js';

const HIDDEN = '[REDACTED]';
const MAX_STRING_CHARS = 4_000;
/** Of a whole input, in strings of the longest kind. */
const MAX_STRINGS = 4;
const MAX_DEPTH = 8;

const SECRET_NAME =
  /pass(?:word|wd|phrase|code)|[-_](?:pass|pwd)\b|secret|token|(?:api|access|private|signing)[-_]?key|authorization|cookie|credential|signature/i;
const SHORT_NAME = /^(?:auth|pass|pwd|otp|pin)$/i;
const NAME = `(?:${SECRET_NAME.source})[\\w-]{0,30}`;

// A value stops short of a substitution or a next command, which would otherwise go unrecorded with it. So between
// quotes it may have spaces or separators, but not both: in `grep "token=" a; b "c"` the quotes are not a pair.
const inQuotes = (barred: string): string =>
  String.raw`(?<=")(?:[^"\n\\\x60$${barred}]|\$(?!\()|\\[^"]){1,500}(?=\\?")|(?<=')[^'\n${barred}]{1,500}(?=')`;
const BARE = /(?:[^\s"'&;|`$\\]|\$(?!\()|\\(?!"))+/;
const VALUE = `(?![ ;|&])(?:${inQuotes(' ')}|${inQuotes(';|&')}|${BARE.source})`;
/** Not `name= word`, where a shell runs the word. */
const ASSIGNS = '(?: {1,3}= {0,3}|=| {0,3}: {0,3})';
const QUOTE = `(?:\\\\?["'])?`;

/** In each, the first group stays and the rest is hidden. */
const LIKELY_SECRETS = [
  /(-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----)(?:(?:\s|\\[rn]){0,20}[\w+/=]{32,})+(?:[\w\s+/=\\]{0,60}(?=-----END))?/g,
  new RegExp(`(${NAME}${QUOTE}${ASSIGNS}${QUOTE}(?:(?:bearer|basic|token) )?)${VALUE}`, 'gi'),
  new RegExp(`(--[\\w-]{0,30}?${NAME} {1,3}(?!-)${QUOTE})${VALUE}`, 'gi'),
  /([?&](?:key|sig|pass|pwd|auth)=)[^\s"'&;|`$]+/gi,
  /(:\/\/[^\s/:@]{0,100}:)[^\s/@;|`(]{1,200}(?=@)/g,
  /(\bcurl\b[^\n]{0,300}? (?:-u|--user) {0,3}["']?[^\s:]{1,100}:)[^\s"'&;|`]+/g,
  /(\bBearer )[\w.~+/=-]{8,}/g,
  /(?<![\w-])(gh[pousr]_|github_pat_|glpat-|xox[a-z]-|[sr]k_(?:live|test)_|sk-|tskey-|eyJ)[\w.-]{20,}/g,
];
/** Most text holds none of them, which one pass can tell. */
const ANY_LIKELY = new RegExp(LIKELY_SECRETS.map(({ source }) => source).join('|'), 'i');

/** Hides what a text assigns to a name such as `password`, and what has the shape of a well-known key. */
export function redactText(text: string, scrub: Scrubber, maxChars = MAX_STRING_CHARS): string {
  const scrubbed = scrub(text);
  let kept = scrubbed.slice(0, maxChars);
  if (ANY_LIKELY.test(kept)) for (const pattern of LIKELY_SECRETS) kept = kept.replace(pattern, `$1${HIDDEN}`);
  return scrubbed.length > maxChars ? `${kept}… (${text.length} characters)` : kept;
}

/** A caller's input as the audit log keeps it: without secrets, known or likely, and of bounded size. */
export function redact(input: unknown, scrub: Scrubber, maxChars = MAX_STRING_CHARS): unknown {
  let room = maxChars * MAX_STRINGS;

  function visit(value: unknown, depth: number): unknown {
    room -= 8;
    if (room <= 0 || depth > MAX_DEPTH) return '…';
    if (typeof value === 'string' || value instanceof Digits) {
      const text = redactText(String(value), scrub, maxChars);
      room -= text.length;
      return text;
    }
    if (Array.isArray(value)) {
      const items: unknown[] = [];
      for (let index = 0; index < value.length && room > 0; index++) items.push(visit(value[index], depth + 1));
      return items.length < value.length ? [...items, '…'] : items;
    }
    if (!isObject(value)) return value;
    const entries: [string, unknown][] = [];
    // As in {"name": "DB_PASSWORD", "value": "…"}.
    const namesSecret = isSecretName(value.name) || isSecretName(value.key);
    for (const [key, item] of Object.entries(value)) {
      const secret = isSecretName(key) || (namesSecret && key === 'value');
      entries.push([String(visit(key, depth)), secret ? HIDDEN : visit(item, depth + 1)]);
      if (room <= 0) break;
    }
    return Object.fromEntries(entries);
  }

  return visit(input, 0);
}

function isSecretName(name: unknown): boolean {
  return typeof name === 'string' && (SECRET_NAME.test(name) || SHORT_NAME.test(name));
}
