import { ReacherError } from '../errors.js';
import { parseUrl } from '../formats/url.js';
import { readKey } from './keys.js';
import type { Scanner } from './scanner.js';
import type { Kind } from './verbs.js';

const MAX_NUMBER = 30_000;

export const LOOKS_LIKE_FLAG = /^--?[a-z]/i;

/** Reads one argument, and gives it in the spelling that agent-browser knows. */
export function readArgument(scanner: Scanner, kind: Kind): string {
  if (kind === 'text') return scanner.rest(kind);
  if (kind === 'script') return readScript(scanner);
  const word = scanner.word();
  // agent-browser would take it for one of its own flags, quoted or not.
  if (LOOKS_LIKE_FLAG.test(word)) throw invalid(`${excerpt(word)} looks like a flag, where a value is expected`);
  if (typeof kind !== 'string') {
    if (!kind.includes(word.toLowerCase())) throw invalid(`Expected ${kind.join(', ')}; not ${excerpt(word)}`);
    return word.toLowerCase();
  }
  if (word === '' && kind !== 'values') throw invalid(`The ${kind} is empty`);
  if (kind === 'number') return readNumber(word);
  if (kind === 'key') return readKey(word);
  if (kind === 'url') return readUrl(word);
  return kind === 'selector' ? word.replace(/^\[?(?:@|@?ref=)?(e\d+)\]?$/, '@$1') : word;
}

export function readNumber(word: string): string {
  const digits = /^(\d{1,9})(?:px|ms)?$/.exec(word)?.[1];
  if (digits === undefined || Number(digits) > MAX_NUMBER) {
    throw invalid(`Expected a whole number up to ${MAX_NUMBER}; not ${excerpt(word)}`);
  }
  return String(Number(digits));
}

function readUrl(word: string): string {
  const typed = word.replace(/^<(.*)>$/, '$1');
  if (typed === 'about:blank') return typed;
  const scheme = /^([a-z][a-z-]*):(?!\d|\/\/)/i.exec(typed)?.[1];
  if (scheme) throw invalid(`Only URLs that start with http:// or https:// can be opened, not ${scheme}:`);
  const { href } = parseUrl(typed);
  return new URL(href + (/#.*/s.exec(typed)?.[0] ?? '')).href;
}

function readScript(scanner: Scanner): string {
  const first = scanner.peek();
  if (first === '--stdin') throw invalid('There is no stdin: put the script in quotes, which may span lines');
  if (first !== '-b' && first !== '--base64') return scanner.rest('script');
  scanner.word();
  return Buffer.from(scanner.word(), 'base64').toString();
}

export function excerpt(word: string): string {
  return `"${word.slice(0, 60)}"`;
}

export function invalid(message: string, hint?: string): ReacherError {
  return new ReacherError('invalid_input', message, { hint });
}
