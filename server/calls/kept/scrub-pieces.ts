import { ReacherError } from '../../core/errors.js';
import type { FileCall } from '../../core/ports/files.js';
import type { Pieces } from './shelf.js';

/** One scrub of this much takes a few milliseconds. */
export const WINDOW_CHARS = 512 * 1024;
/** A long secret is found in pieces of 256 characters, and none of those is longer than this in any disguise. */
export const SECRET_REACH = 8 * 1024;
const CUTS_TO_TRY = 48;
const BETWEEN_CUTS = 61;

/** The scrubbed start of a window, and how many of the window's characters it stands for. */
export interface Head {
  text: string;
  taken: number;
}

/** Scrubs a window up to a cut near its end that no secret, and no word that looks like one, lies across. */
export function scrubHead(call: Pick<FileCall, 'scrub' | 'redacted'>, window: string, isLast: boolean): Head {
  if (isLast) return { text: call.scrub(window), taken: window.length };
  const { redacted } = call;
  for (let tries = 0; tries < CUTS_TO_TRY; tries++) {
    const cut = window.length - SECRET_REACH - tries * BETWEEN_CUTS;
    const [before, after] = [window.slice(cut - SECRET_REACH, cut), window.slice(cut, cut + SECRET_REACH)];
    const isClean = call.scrub(before) + call.scrub(after) === call.scrub(before + after);
    call.redacted = redacted;
    if (isClean) return { text: call.scrub(window.slice(0, cut)), taken: cut };
  }
  throw new ReacherError('holds_secret', 'Kilobytes of this are nothing but a stored secret, over and over');
}

/** Scrubs text of any length a window at a time, with the same result as one scrub of it all. */
export async function* scrubPieces(
  pieces: AsyncIterable<string> | Iterable<string>,
  scrubWindow: (window: string, isLast: boolean) => Head | Promise<Head>,
): AsyncGenerator<string> {
  let pending = '';
  for await (const piece of pieces) {
    pending += piece;
    while (pending.length > WINDOW_CHARS) {
      const { text, taken } = await scrubWindow(pending.slice(0, WINDOW_CHARS), false);
      pending = pending.slice(taken);
      yield text;
    }
  }
  yield (await scrubWindow(pending, true)).text;
}

/** Latin-1 maps each byte to one character and back, so bytes that hold no secret stay exact. */
export async function* scrubBytePieces(
  pieces: Pieces,
  scrubWindow: Parameters<typeof scrubPieces>[1],
): AsyncGenerator<Buffer> {
  async function* texts(): AsyncGenerator<string> {
    for await (const { buffer, byteOffset, length } of pieces) {
      const bytes = Buffer.from(buffer, byteOffset, length);
      for (let at = 0; at < length; at += WINDOW_CHARS) yield bytes.toString('latin1', at, at + WINDOW_CHARS);
    }
  }
  for await (const text of scrubPieces(texts(), scrubWindow)) yield Buffer.from(text, 'latin1');
}
