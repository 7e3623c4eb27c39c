import { SHORT_SECRET_CHARS } from '../core/secrets.js';

/** One way to write a secret, or a piece of a long one. Its characters may still be escaped. */
export interface Form {
  text: string;
  wholeWord: boolean;
  /** UTF-16 that is read byte by byte has a NUL between the characters. */
  wide: boolean;
}

/** Shorter runs of base64 would match unrelated text. */
const MIN_BASE64_RUN = 6;
const MAX_PIECE_CHARS = 256;
const LONG_RUN = new RegExp(`[\\w+/-]{${2 * SHORT_SECRET_CHARS},}`, 'g');

/** JSON inside JSON escapes the escapes. */
const ESCAPING = '\\\\{0,3}';
const SHORT_ESCAPES: Record<string, string> = { '\n': 'n', '\r': 'r', '\t': 't', '\b': 'b', '\f': 'f' };
const ENTITIES: Record<string, string> = { '&': 'amp', '<': 'lt', '>': 'gt', '"': 'quot', "'": 'apos' };
/** These end in a letter or digit that is no part of the next word: escapes, and a terminal's colours. */
const ESCAPE = String.raw`\\[nrtbf]|\\u[\da-fA-F]{4}|%(?:25)?[\da-fA-F]{2}|(?:\x1b|\\u001b)\[[\d;]{0,20}[mK]`;

/** A secret as plain text, as UTF-16, as base64 at any alignment, and cut short. */
export function formsOf(secret: string): Form[] {
  const wholeWord = secret.length < SHORT_SECRET_CHARS;
  const plain = piecesOf(secret).flatMap((text) => [false, true].map((wide) => ({ text, wholeWord, wide })));
  const others = [...base64Forms(secret), ...halvesOf(secret)].flatMap(piecesOf);
  return [...plain, ...others.map((text) => ({ text, wholeWord: false, wide: false }))];
}

/**
 * `cut -c`, `head -c` and `ps` cut a line wherever it ends, and a token that lacks a few characters is soon guessed.
 * Only a token's last long run is halved: what stands before it, such as a JWT's header, others have too.
 */
function halvesOf(secret: string): string[] {
  const run = /\s|:\/\//.test(secret) ? undefined : secret.match(LONG_RUN)?.at(-1);
  // Half of a secret that is made of words and numbers could be ordinary text.
  if (!run || !/[a-z]\d+[a-z]/i.test(run)) return [];
  const middle = run.length >>> 1;
  return [run.slice(0, middle), run.slice(middle)];
}

/** The base64 characters that the text alone determines, for each of its three alignments. */
export function base64Forms(text: string): string[] {
  const bytes = Buffer.from(text);
  const runs = [0, 1, 2].map((shift) =>
    Buffer.concat([Buffer.alloc(shift), bytes])
      .toString('base64')
      .slice(Math.ceil((shift * 4) / 3), Math.floor(((shift + bytes.length) * 4) / 3)),
  );
  const forms = [bytes.toString('base64'), ...runs]
    .filter((run) => run.length >= MIN_BASE64_RUN)
    .flatMap((run) => [run, run.replaceAll('+', '-').replaceAll('/', '_')]);
  return [...new Set(forms)];
}

/** V8 cannot compile one pattern for a very long secret, so that is found in even pieces. */
function piecesOf(form: string): string[] {
  if (form.length <= MAX_PIECE_CHARS) return [form];
  const chars = [...form];
  const size = Math.ceil(chars.length / Math.ceil(chars.length / MAX_PIECE_CHARS));
  return Array.from({ length: Math.ceil(chars.length / size) }, (_, i) =>
    chars.slice(i * size, (i + 1) * size).join(''),
  );
}

/** A pattern that matches a form from its offset `at` on. Its one group holds what lies before that. */
export function patternOf(form: Form, at: number): string {
  const { text, wide } = form;
  const spell = (part: string): string => (wide ? [...part].map(escapable).join('\\x00') : escapable(part));
  const [start, end] = wordEdges(form);
  const before = spell(text.slice(0, at)) + (wide && at > 0 ? '\\x00' : '');
  return `(?<=${start}(${before}))${spell(text.slice(at))}${end}`;
}

function wordEdges({ text, wholeWord, wide }: Form): [start: string, end: string] {
  if (!wholeWord) return ['', ''];
  const gap = wide ? '\\x00' : '';
  // The digits on one side of a decimal point are not a whole number.
  const isNumber = /^\d+$/.test(text);
  const start = `(?:(?<![a-zA-Z\\d]${gap}${isNumber ? '|\\d\\.' : ''})|(?<=${ESCAPE}))`;
  const end = `(?!${gap}[a-zA-Z\\d]${isNumber ? '|\\.\\d' : ''})`;
  return [/^[a-z\d]/i.test(text) ? start : '', /[a-z\d]$/i.test(text) ? end : ''];
}

/** Matches a text with any character but a letter or digit percent-encoded, or escaped for JSON or HTML. */
function escapable(text: string): string {
  return text.replace(/\\+|[^a-zA-Z0-9]/gu, (found) =>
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
