import { randomUUID } from 'node:crypto';
import { ReacherError } from '../errors.js';

export const MAX_JSON_DEPTH = 256;

export type JsonObject = Record<string, unknown>;

/** A JSON number that a JavaScript number would respell, such as 1234567890123456789 or 1.50. */
export class Digits {
  constructor(readonly text: string) {}

  toString(): string {
    return this.text;
  }

  /** Only `stringifyJson` can write it as a number; elsewhere it keeps its digits as a string. */
  toJSON(): string {
    return this.text;
  }
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof Digits);
}

/** JSON.parse, except that numbers keep their digits, and that nesting past MAX_JSON_DEPTH is `too_large`. */
export function parseJson(text: string): unknown {
  const spans = fragileNumbers(text);
  if (spans.length === 0) return JSON.parse(text);

  // These numbers pass through as strings, under a prefix that the text cannot know.
  const mark = newMark();
  let marked = '';
  let done = 0;
  for (const [start, end] of spans) {
    marked += `${text.slice(done, start)}"${mark}${text.slice(start, end)}"`;
    done = end;
  }
  return unmark(JSON.parse(marked + text.slice(done)), mark);
}

/** JSON.stringify, with `Digits` as numbers. */
export function stringifyJson(value: unknown): string {
  if (!holdsDigits(value)) return JSON.stringify(value) ?? 'null';
  const mark = newMark();
  function marking(this: JsonObject, key: string, item: unknown): unknown {
    return this[key] instanceof Digits ? `${mark}${item}` : item;
  }
  return JSON.stringify(value, marking).replace(new RegExp(`"${mark}([^"]+)"`, 'g'), '$1');
}

export function nestsDeeperThan(value: unknown, depth: number): boolean {
  if (!Array.isArray(value) && !isObject(value)) return false;
  return depth === 0 || Object.values(value).some((child) => nestsDeeperThan(child, depth - 1));
}

/** RFC 8259, section 6. */
const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;
const EXACT_DIGITS = 15;
const [QUOTE, BACKSLASH, MINUS, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\-[]{}');

const newMark = (): string => `#${randomUUID().slice(-12)}`;
const isDigit = (code: number): boolean => code >= 0x30 && code <= 0x39;

/** Finds the numbers that would not survive JSON.parse, and checks the depth. Syntax is left to JSON.parse. */
function fragileNumbers(text: string): [start: number, end: number][] {
  const spans: [number, number][] = [];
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
      while (at + 1 < text.length && '0123456789.eE+-'.includes(text.charAt(at + 1))) at++;
      if (at === wholeEnd && code !== MINUS && at - start < EXACT_DIGITS) continue;
      const token = text.slice(start, at + 1);
      const isFragile = NUMBER.test(token) && String(Number(token)) !== token;
      if (isFragile && !precedesColon(text, at + 1)) spans.push([start, at + 1]);
    }
  }
  return spans;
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
  if (Array.isArray(value)) return value.map((item) => unmark(item, mark));
  if (!isObject(value)) return value;
  // JSON.parse made `__proto__` an own property, so this assignment never reaches the prototype.
  for (const key of Object.keys(value)) value[key] = unmark(value[key], mark);
  return value;
}

function holdsDigits(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return value instanceof Digits || (Array.isArray(value) ? value : Object.values(value)).some(holdsDigits);
}
