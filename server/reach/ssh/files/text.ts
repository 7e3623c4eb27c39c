import { isUtf8 } from 'node:buffer';
import { ReacherError } from '../../../core/errors.js';
import { REDACTED } from '../../../core/secrets.js';

const MARKS = /(?:\[REDACTED\])+/;
const MAX_SCRUBS = 5_000;
/** A stored secret is shorter than this, in any disguise. */
const MAX_SECRET_CHARS = 200_000;

/** Each of these turns its text back into the very same bytes. */
export type Encoding = 'utf8' | 'utf16le' | 'latin1';

export interface Decoded {
  text: string;
  encoding: Encoding;
  isBinary: boolean;
}

export function decode(bytes: Buffer): Decoded {
  const isUtf16 = bytes.length % 2 === 0 && bytes[0] === 0xff && bytes[1] === 0xfe && bytes.includes(0);
  const encoding = isUtf16 ? 'utf16le' : isUtf8(bytes) ? 'utf8' : 'latin1';
  const text = bytes.toString(encoding);
  // biome-ignore lint/suspicious/noControlCharactersInRegex: these are the ones that no text has, not even a terminal's log.
  const isBinary = encoding === 'utf8' ? text.includes('\0') : /[\x00-\x06\x0e-\x19\x1c-\x1f]/.test(text);
  return { text, encoding, isBinary };
}

/** A text with a mark in place of each stored secret, and what the marks stand for. */
export interface Masked {
  text: string;
  hidden: string[];
}

/** A mark that the text holds to the letter stands for itself. */
export function mask(real: string, scrub: (text: string) => string): Masked {
  const [first = '', ...others] = scrub(real).split(MARKS);
  const hidden: string[] = [];
  let [at, scrubs] = [first.length, 0];

  /** What follows a secret may also occur inside it, so an end counts only if all before it is secret. */
  function endBefore(following: string): number {
    for (let end = real.indexOf(following, at + 1); end >= 0; end = real.indexOf(following, end + 1)) {
      if (++scrubs > MAX_SCRUBS || end - at > MAX_SECRET_CHARS) break;
      if (scrub(real.slice(at, end)).replace(MARKS, '') === '' || isLineOfKey(real, at, end)) return end;
    }
    throw new ReacherError('holds_secret', 'The stored secrets in this file cannot be told apart from the rest', {
      hint: 'Nothing was changed. Use a command, such as sed.',
    });
  }

  for (const [index, following] of others.entries()) {
    const end = index === others.length - 1 ? real.length - following.length : endBefore(following);
    hidden.push(real.slice(at, end));
    at = end + following.length;
  }
  return { text: [first, ...others].join(REDACTED), hidden };
}

/** Such a line is hidden for where it stands, so scrubbing it alone does not tell. */
function isLineOfKey(text: string, start: number, end: number): boolean {
  const isWholeRun = /^[A-Za-z\d+/]+={0,2}[^A-Za-z\d+/=]$/.test(text.slice(start, end + 1));
  return isWholeRun && text.lastIndexOf('-----BEGIN', start) > text.lastIndexOf('-----END', start);
}

export function unmask({ text, hidden }: Masked, shown = (secret: string): string => secret): string {
  let index = 0;
  return text.replaceAll(REDACTED, () => shown(hidden[index++] ?? REDACTED));
}

export function countMarks(text: string): number {
  return text.split(REDACTED).length - 1;
}

/** A secret that spans lines leaves a mark on each, so that the numbers are the file's. */
export function linesOf(masked: Masked): string[] {
  return splitLines(unmask(masked, (secret) => secret.replace(/[^\r\n]+/g, REDACTED)));
}

export function splitLines(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}
