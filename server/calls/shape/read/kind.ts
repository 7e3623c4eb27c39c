import iconv from 'iconv-lite';
import { payloadOf } from '../../../core/formats/media-type.js';
import type { Payload } from '../../../core/payload.js';
import type { FileLabel } from '../../../core/ports/files.js';

/** A little of another charset does not stop a log being text. */
const MAX_UNREADABLE_SHARE = 0.1;

/** What bytes are, by their type. With `guesses`, bytes that have no useful type are text if they start like it. */
export function kindOf({ name, type = '' }: FileLabel, start: Buffer, guesses: boolean): Omit<Payload, 'parts'> {
  const typed = (contentType: string): Payload => payloadOf({ headers: { 'content-type': contentType }, body: start });
  const declared = type ? typed(type) : undefined;
  if (declared && !iconv.encodingExists(declared.charset)) return { kind: 'bytes', charset: 'utf-8' };
  if (declared && (declared.kind !== 'bytes' || !guesses)) return declared;
  if (!guesses) return typed('');

  const guessed = typed(/\.x?html?$/i.test(name) ? 'text/html' : 'text/plain');
  const text = iconv.encodingExists(guessed.charset) ? iconv.decode(start, guessed.charset) : '\0';
  const isText = !text.includes('\0') && text.split('\ufffd').length - 1 <= text.length * MAX_UNREADABLE_SHARE;
  return isText ? guessed : { kind: 'bytes', charset: 'utf-8' };
}
