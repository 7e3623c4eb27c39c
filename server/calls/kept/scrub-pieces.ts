import type { Scrubber } from '../../core/call.js';
import { ReacherError } from '../../core/errors.js';
import { type Scrubbing, SECRET_REACH } from '../../core/secrets.js';
import { asBuffer, type Pieces } from './chunks.js';

/** One scrub of this much takes a few milliseconds. */
export const WINDOW_CHARS = 512 * 1024;
const CUTS_TO_TRY = 48;
const BETWEEN_CUTS = 61;

/** The start of a window, scrubbed. */
export interface Scrubbed {
  /** How many of the window's characters it stands for. */
  taken: number;
  /** What they have become. Absent if they hold no secret. */
  changed?: string;
}

type ScrubWindow = (window: string, isLast: boolean) => Scrubbed | Promise<Scrubbed>;

/** Scrubs a window up to a cut near its end that no secret, and no word that looks like one, lies across. */
export function scrubHead(call: Scrubbing, window: string, isLast: boolean): Scrubbed {
  const head = isLast ? window : window.slice(0, cleanCut(call.scrubQuietly, window));
  const scrubbed = call.scrub(head);
  return { taken: head.length, changed: scrubbed === head ? undefined : scrubbed };
}

function cleanCut(scrub: Scrubber, window: string): number {
  for (let tries = 0; tries < CUTS_TO_TRY; tries++) {
    const cut = window.length - SECRET_REACH - tries * BETWEEN_CUTS;
    const [before, after] = [window.slice(cut - SECRET_REACH, cut), window.slice(cut, cut + SECRET_REACH)];
    if (scrub(before) + scrub(after) === scrub(before + after)) return cut;
  }
  throw new ReacherError('holds_secret', 'Kilobytes of this are nothing but a stored secret, over and over');
}

/** Scrubs text of any length a window at a time, with the same result as one scrub of it all. */
export async function* scrubPieces(
  pieces: AsyncIterable<string> | Iterable<string>,
  scrubWindow: ScrubWindow,
): AsyncGenerator<string> {
  let pending = '';
  for await (const piece of pieces) {
    pending += piece;
    while (pending.length > WINDOW_CHARS) {
      const { changed, taken } = await scrubWindow(pending.slice(0, WINDOW_CHARS), false);
      yield changed ?? pending.slice(0, taken);
      pending = pending.slice(taken);
    }
  }
  yield (await scrubWindow(pending, true)).changed ?? pending;
}

/** The same for bytes, which are read as Latin-1: that maps each byte to one character and back. */
export async function* scrubBytePieces(pieces: Pieces, scrubWindow: ScrubWindow): AsyncGenerator<Buffer> {
  let pending: Buffer[] = [];
  let size = 0;
  async function scrubNext(isLast: boolean): Promise<Buffer> {
    const bytes = pending.length === 1 && pending[0] ? pending[0] : Buffer.concat(pending);
    const { changed, taken } = await scrubWindow(bytes.toString('latin1', 0, WINDOW_CHARS), isLast);
    [pending, size] = [[bytes.subarray(taken)], size - taken];
    return changed === undefined ? bytes.subarray(0, taken) : Buffer.from(changed, 'latin1');
  }
  for await (const piece of pieces) {
    pending.push(asBuffer(piece));
    size += piece.length;
    while (size > WINDOW_CHARS) yield await scrubNext(false);
  }
  yield await scrubNext(true);
}
