import { randomUUID } from 'node:crypto';
import { ReacherError } from '../errors.js';

export const MAX_JSON_DEPTH = 256;

export type JsonObject = Record<string, unknown>;

/** Set while `stringifyJson` runs. */
let writing: { mark?: string } | undefined;

/** A JSON number that a JavaScript number would respell, such as 1234567890123456789 or 1.50. */
export class Digits {
  constructor(readonly text: string) {}

  toString(): string {
    return this.text;
  }

  /** Only `stringifyJson` can write it as a number; elsewhere it keeps its digits as a string. */
  toJSON(): string {
    if (!writing) return this.text;
    writing.mark ??= newMark();
    return writing.mark + this.text;
  }
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof Digits);
}

/** JSON.parse, except that numbers keep their digits, and that nesting past MAX_JSON_DEPTH is `too_large`. */
export function parseJson(text: string): unknown {
  const starts = fragileNumbers(text);
  if (starts.length === 0) return JSON.parse(text);
  const mark = newMark();
  return unmark(JSON.parse(marked(text, starts, mark)), mark);
}

/** JSON.stringify, with `Digits` as numbers. */
export function stringifyJson(value: unknown): string {
  writing = {};
  try {
    const text = JSON.stringify(value) ?? 'null';
    return writing.mark ? unmarked(text, writing.mark) : text;
  } finally {
    writing = undefined;
  }
}

/** Parses texts, and writes what `combine` makes of them. It must not look into strings, since numbers pass as those. */
export function rewriteJson(texts: readonly string[], combine: (values: unknown[]) => unknown): string {
  let mark: string | undefined;
  function parse(text: string): unknown {
    const starts = fragileNumbers(text);
    if (starts.length === 0) return JSON.parse(text);
    mark ??= newMark();
    return JSON.parse(marked(text, starts, mark));
  }
  const text = JSON.stringify(combine(texts.map(parse)));
  return mark ? unmarked(text, mark) : text;
}

/** About how many values a JSON text holds, which tells what parsing it would take. */
export function countValues(text: string): number {
  let count = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = closingQuote(text, at);
    else if (code === COMMA || code === OPEN_LIST || code === OPEN_OBJECT) count++;
  }
  return count;
}

export function nestsDeeperThan(value: unknown, depth: number): boolean {
  if (!Array.isArray(value) && !isObject(value)) return false;
  return depth === 0 || Object.values(value).some((child) => nestsDeeperThan(child, depth - 1));
}

/** RFC 8259, section 6. */
const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;
const EXACT_DIGITS = 15;
const PIECES_PER_BATCH = 4_096;
const CHARS_PER_BATCH = 65_536;
const [QUOTE, BACKSLASH, COMMA, MINUS, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\,-[]{}');

const newMark = (): string => `#${randomUUID().slice(-12)}`;
const isDigit = (code: number): boolean => code >= 0x30 && code <= 0x39;

/** Finds where the numbers start that would not survive JSON.parse, and checks the depth. Syntax is left to JSON.parse. */
function fragileNumbers(text: string): number[] {
  const starts: number[] = [];
  let depth = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = closingQuote(text, at);
    else if (code === CLOSE_LIST || code === CLOSE_OBJECT) depth--;
    else if (code === OPEN_LIST || code === OPEN_OBJECT) {
      if (++depth > MAX_JSON_DEPTH) {
        // Text that merely holds many brackets is not JSON, and JSON.parse says so at once.
        if (!/^\s*[[{]/.test(text)) return [];
        throw new ReacherError('too_large', `The JSON nests more than ${MAX_JSON_DEPTH} levels deep`);
      }
    } else if (code === MINUS || isDigit(code)) {
      const start = at;
      while (isDigit(text.charCodeAt(at + 1))) at++;
      const wholeEnd = at;
      at = numberEnd(text, at + 1) - 1;
      if (at === wholeEnd && code !== MINUS && at - start < EXACT_DIGITS) continue;
      const token = text.slice(start, at + 1);
      const isFragile = NUMBER.test(token) && String(Number(token)) !== token;
      if (isFragile && !precedesColon(text, at + 1)) starts.push(start);
    }
  }
  return starts;
}

function numberEnd(text: string, from: number): number {
  let at = from;
  while (at < text.length && '0123456789.eE+-'.includes(text.charAt(at))) at++;
  return at;
}

/** Those numbers pass through JSON.parse as strings, under a prefix that the text cannot know. */
function marked(text: string, starts: number[], mark: string): string {
  // Joining as it goes keeps millions of small pieces from being alive at once.
  const batches: string[] = [];
  let [pieces, done]: [string[], number] = [[], 0];
  for (const start of starts) {
    const end = numberEnd(text, start);
    pieces.push(text.slice(done, start), `"${mark}`, text.slice(start, end), '"');
    done = end;
    if (pieces.length < PIECES_PER_BATCH) continue;
    batches.push(pieces.join(''));
    pieces = [];
  }
  return [...batches, ...pieces, text.slice(done)].join('');
}

function unmarked(text: string, mark: string): string {
  const pattern = new RegExp(`"${mark}([^"]+)"`, 'g');
  const batches: string[] = [];
  for (let done = 0; done < text.length; ) {
    const next = text.indexOf(`"${mark}`, done + CHARS_PER_BATCH);
    const end = next < 0 ? text.length : next;
    batches.push(text.slice(done, end).replace(pattern, '$1'));
    done = end;
  }
  return batches.join('');
}

/** Only as a key is a string valid where a number is not. */
function precedesColon(text: string, from: number): boolean {
  let at = from;
  while (text.charCodeAt(at) <= 0x20) at++;
  return text[at] === ':';
}

function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text.charCodeAt(at - 1 - backslashes) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return text.length;
}

function unmark(value: unknown, mark: string): unknown {
  if (typeof value === 'string') return value.startsWith(mark) ? new Digits(value.slice(mark.length)) : value;
  if (Array.isArray(value)) for (let i = 0; i < value.length; i++) value[i] = unmark(value[i], mark);
  if (!isObject(value)) return value;
  // JSON.parse made `__proto__` an own property, so this assignment never reaches the prototype.
  for (const key of Object.keys(value)) value[key] = unmark(value[key], mark);
  return value;
}
