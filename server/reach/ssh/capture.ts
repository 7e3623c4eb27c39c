import { isUtf8 } from 'node:buffer';
import { nextRound, type Share } from '../../core/budget.js';
import type { Piece, Stream } from '../../core/job.js';
import type { Printed } from '../../core/ports/ssh.js';

const PIECE_BYTES = 128 * 1024;
const FEW_PIECES = 4;
const MAX_WORD_BYTES = 4_096;
/** Of each end of a stream, this much is kept however short memory is. */
const MIN_HALF_BYTES = 32 * 1024;

/** Holds the head and the tail of what a stream has printed since it was last taken. */
export interface Capture {
  write(bytes: Buffer): void;
  /** Writes bytes from a place in the stream. What it has had before is skipped, and a gap counts as omitted. */
  writeAt(at: number, bytes: Buffer): void;
  /** The place in the stream that it has reached. */
  end(): number;
  /** Unless `last`, a character or a word that has only partly arrived stays for the next time. */
  take(last: boolean): Piece[];
  /** Gives its memory back to the budget. */
  close(): void;
}

export interface Keeping {
  /** How much is kept of each stream. */
  keptBytes: number;
  /** While a share cannot grow, more of the middle is omitted. */
  share(): Share;
}

export function createCapture(stream: Stream, keeping: Keeping, from = 0): Capture {
  const fullHalf = Math.floor(keeping.keptBytes / 2);
  let share: Share | undefined = keeping.share();
  let half = fullHalf;
  let buffer = Buffer.alloc(0);
  let length = 0;
  let start = from;
  let omitted = 0;
  /** The length of what comes before the omitted bytes. */
  let head = half;
  const end = (): number => start + length + omitted;

  function dropMiddle(): void {
    if (length <= head + half) return;
    buffer.copyWithin(head, length - half, length);
    omitted += length - head - half;
    length = head + half;
  }

  function writeAt(at: number, bytes: Buffer): void {
    if (at > end()) {
      head = Math.min(head, length);
      omitted = at - start - head;
      length = head;
    }
    write(bytes.subarray(end() - at));
  }

  function makeRoom(more: number): void {
    const wanted = (): number => Math.max(length + more, Math.min(2 * buffer.length, head + 2 * half));
    if (!share?.resize(wanted())) {
      half = Math.min(half, Math.max(MIN_HALF_BYTES, buffer.length >> 2));
      if (omitted === 0) head = Math.min(head, half);
      dropMiddle();
    }
    if (length + more > buffer.length) buffer = Buffer.concat([buffer.subarray(0, length)], wanted());
  }

  function write(bytes: Buffer): void {
    if (length + bytes.length > buffer.length) makeRoom(bytes.length);
    length += bytes.copy(buffer, length);
    if (length >= head + 2 * half) dropMiddle();
  }

  function take(last: boolean): Piece[] {
    dropMiddle();
    const held = buffer.subarray(0, length);
    const gapAt = omitted > 0 ? head : 0;
    // What follows a gap is never held back whole, since it shows where the gap ends.
    const settled = settledLength(held.subarray(gapAt), Math.min(MAX_WORD_BYTES, half >> 2));
    const to = last || (omitted > 0 && settled === 0) ? length : gapAt + settled;
    // An empty piece shows where a gap begins, when nothing else does.
    const before = omitted > 0 ? split(held.subarray(0, gapAt), start, 1) : [];
    const pieces = [...before, ...split(held.subarray(gapAt, to), start + gapAt + omitted, 0)];
    start += to + omitted;
    [omitted, head, half] = [0, fullHalf, fullHalf];
    share?.resize(0);
    buffer = Buffer.from(held.subarray(to));
    length = buffer.length;
    return pieces;
  }

  function split(bytes: Buffer, at: number, atLeast: number): Piece[] {
    return Array.from({ length: Math.max(atLeast, Math.ceil(bytes.length / PIECE_BYTES)) }, (_, i) => ({
      stream,
      at: at + i * PIECE_BYTES,
      bytes: bytes.subarray(i * PIECE_BYTES, (i + 1) * PIECE_BYTES),
    }));
  }

  function close(): void {
    share?.resize(0);
    share = undefined;
  }

  return { write, writeAt, end, take, close };
}

/** As `printed`. Joining and then scrubbing megabytes takes a while, so floods that end together are dealt with in turn. */
export async function printedInTurn(pieces: readonly Piece[]): Promise<Printed> {
  if (pieces.length > FEW_PIECES) await nextRound();
  return printed(pieces);
}

/** The text of pieces that are in order, with a mark wherever some are missing. */
export function printed(pieces: readonly Piece[]): Printed {
  const stdout = join(pieces.filter(({ stream }) => stream === 'stdout'));
  const stderr = join(pieces.filter(({ stream }) => stream === 'stderr'));
  const lossy = !isUtf8(stdout.bytes) || !isUtf8(stderr.bytes);
  const omitted = stdout.omitted + stderr.omitted;
  return { stdout: stdout.bytes.toString(), stderr: stderr.bytes.toString(), lossy, omitted };
}

function join(pieces: readonly Piece[]): { bytes: Buffer; omitted: number } {
  const stretches: { at: number; end: number; parts: Uint8Array[] }[] = [];
  for (const { at, bytes } of pieces) {
    const previous = stretches.at(-1);
    const stretch = previous?.end === at ? previous : { at, end: at, parts: [] };
    if (stretch !== previous) stretches.push(stretch);
    stretch.parts.push(bytes);
    stretch.end += bytes.length;
  }
  let [shownTo, omitted] = [0, 0];
  const shown = stretches.flatMap(({ at, parts }, index) => {
    const bytes = Buffer.concat(parts);
    const from = index === 0 ? 0 : startAfterGap(bytes);
    const to = index === stretches.length - 1 ? bytes.length : Math.max(from, endBeforeGap(bytes));
    const missing = index === 0 ? 0 : at + from - shownTo;
    [shownTo, omitted] = [at + to, omitted + missing];
    return [Buffer.from(index === 0 ? '' : `\n[… ${missing} bytes omitted …]\n`), bytes.subarray(from, to)];
  });
  return { bytes: Buffer.concat(shown), omitted };
}

/** A gap may begin or end inside a secret, whose other part no scrubber would know. So the word that it cuts goes too. */
function startAfterGap(bytes: Buffer): number {
  return (
    cutWordLength(bytes.subarray(0, MAX_WORD_BYTES)) || Math.max(0, bytes.subarray(0, 4).findIndex(startsCharacter))
  );
}

function endBeforeGap(bytes: Buffer): number {
  return Math.min(bytes.length - cutWordLength(bytes.subarray(-MAX_WORD_BYTES).toReversed()), wholeLength(bytes));
}

/** The length of the word that the bytes start with, or 0 for one too short to give a secret away. */
function cutWordLength(bytes: Uint8Array): number {
  return /^[!#-&(-;=?-~]{4,}/.exec(Buffer.from(bytes).toString('latin1'))?.[0].length ?? 0;
}

/**
 * The length without an unfinished last word. A secret that two results shared between them would be found in neither.
 * A prompt or a progress bar ends in a sign of its own, and is shown.
 */
function settledLength(bytes: Buffer, maxWord: number): number {
  const whole = wholeLength(bytes);
  const tail = bytes.toString('latin1', Math.max(0, whole - maxWord - 1), whole);
  const word = tail.split(/[\t-\r ]/).at(-1) ?? '';
  return word.length <= maxWord && /\w/.test(word) && !/[:?%>\])]$/.test(word) ? whole - word.length : whole;
}

function startsCharacter(byte: number): boolean {
  return (byte & 0xc0) !== 0x80;
}

/** The length without a UTF-8 sequence that is cut short at the end (RFC 3629, section 3). */
function wholeLength(bytes: Buffer): number {
  const tail = bytes.subarray(-3);
  const index = tail.findLastIndex(startsCharacter);
  const lead = tail[index] ?? 0;
  const needed = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : lead >= 0xc0 ? 2 : 0;
  return tail.length - index < needed ? bytes.length - (tail.length - index) : bytes.length;
}
