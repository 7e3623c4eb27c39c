import type { Scrubber } from '../core/call.js';
import { ESCAPED_LETTERS, replaceUnder, WRAPS } from './disguises.js';

export const REDACTED = '[REDACTED]';

/** Shorter runs of base64 would match unrelated text. */
const MIN_BASE64_RUN = 6;

/** JSON inside JSON escapes the escapes. */
const ESCAPING = '\\\\{0,3}';
const SHORT_ESCAPES: Record<string, string> = { '\n': 'n', '\r': 'r', '\t': 't', '\b': 'b', '\f': 'f' };
const ENTITIES: Record<string, string> = { '&': 'amp', '<': 'lt', '>': 'gt', '"': 'quot', "'": 'apos' };

/**
 * Finds secrets in plain text, UTF-16 and base64 at any alignment, with any of their characters percent-encoded or
 * escaped for JSON or HTML. Building one compiles a regular expression, so keep it while the secrets last.
 */
export function createScrubber(secrets: readonly string[]): Scrubber {
  const forms = new Set(secrets.filter(Boolean).flatMap((secret) => [secret, ...base64Forms(secret)]));
  const patterns = [...forms]
    .sort((a, b) => b.length - a.length)
    .flatMap(piecesOf)
    .map(patternOf);
  if (patterns.length === 0) return (text) => text;
  // UTF-16 that is read byte by byte has a NUL between the characters.
  const wide = secrets
    .filter(Boolean)
    .flatMap(piecesOf)
    .map((piece) => [...piece].map(patternOf).join('\\x00'));
  const anySecret = new RegExp([...patterns, ...wide].join('|'), 'g');
  return (text) => {
    const joined = replaceUnder(WRAPS, text, anySecret, markFor).replace(anySecret, markFor);
    return replaceUnder(ESCAPED_LETTERS, joined, anySecret, markFor);
  };
}

/** In UTF-16 the mark is UTF-16 too, or all that follows it would be off by a byte. */
function markFor(found: string): string {
  return found.includes('\0') ? [...REDACTED].join('\0') : REDACTED;
}

/** The base64 characters that the secret alone determines, for each of its three alignments. */
function base64Forms(secret: string): string[] {
  const bytes = Buffer.from(secret);
  const runs = [0, 1, 2].map((shift) =>
    Buffer.concat([Buffer.alloc(shift), bytes])
      .toString('base64')
      .slice(Math.ceil((shift * 4) / 3), Math.floor(((shift + bytes.length) * 4) / 3)),
  );
  return [bytes.toString('base64'), ...runs]
    .filter((run) => run.length >= MIN_BASE64_RUN)
    .flatMap((run) => [run, run.replaceAll('+', '-').replaceAll('/', '_')]);
}

/** V8 cannot compile one pattern for a very long secret, so that is found in even pieces. */
function piecesOf(form: string): string[] {
  const chars = [...form];
  const size = Math.ceil(chars.length / Math.ceil(chars.length / 256));
  return Array.from({ length: Math.ceil(chars.length / size) }, (_, i) =>
    chars.slice(i * size, (i + 1) * size).join(''),
  );
}

function patternOf(form: string): string {
  return form.replace(/\\+|[^a-zA-Z0-9]/gu, (found) =>
    // A run of backslashes is taken whole, which leaves one way to match it and so no backtracking.
    found.startsWith('\\')
      ? `(?:${spellingsOf('\\', '').join('|')}){${found.length},${found.length * 4 + 3}}(?!\\\\)`
      : `(?:${spellingsOf(found, ESCAPING).join('|')})`,
  );
}

function spellingsOf(char: string, backslashes: string): string[] {
  const hex = (value: number, width: number): string => value.toString(16).padStart(width, '0');
  const anyCase = (digits: string): string => digits.replace(/[a-f]/g, (d) => `[${d}${d.toUpperCase()}]`);
  const units = char.split('').map((unit) => hex(unit.charCodeAt(0), 4));
  const literal = units.map((unit) => `\\u${unit}`).join('');
  const bytes = [...Buffer.from(char)].map((byte) => hex(byte, 2));
  const point = char.codePointAt(0) ?? 0;
  return [
    // A URL inside a URL turns % into %25.
    bytes.map((byte) => `%(?:25)?${anyCase(byte)}`).join(''),
    units.map((unit) => `${backslashes}u${anyCase(unit)}`).join(''),
    `&(?:#0*${point}|#[xX]0*${anyCase(hex(point, 1))}${ENTITIES[char] ? `|${ENTITIES[char]}` : ''});`,
    ...(char in SHORT_ESCAPES ? [backslashes + SHORT_ESCAPES[char]] : []),
    ...(char === ' ' ? ['\\+'] : []),
    // UTF-8 read as Latin-1, as in a header or a body scrubbed byte by byte.
    ...(bytes.length > 1 ? [bytes.map((byte) => `\\x${byte}`).join('')] : []),
    backslashes + literal,
  ];
}
