import { isUtf8 } from 'node:buffer';
import type { Piece, Stream } from '../../core/job.js';
import type { Printed } from '../../core/ports/ssh.js';

const PIECE_BYTES = 128 * 1024;

/** Holds the head and the tail of what a stream has printed since it was last taken. */
export interface Capture {
  write(bytes: Buffer): void;
  /** Unless `last`, a character that has only partly arrived stays for the next time. */
  take(last: boolean): Piece[];
}

export function createCapture(stream: Stream, keptBytes: number): Capture {
  const half = Math.floor(keptBytes / 2);
  let buffer = Buffer.alloc(0);
  let length = 0;
  let start = 0;
  let omitted = 0;

  function dropMiddle(): void {
    if (length <= 2 * half) return;
    buffer.copyWithin(half, length - half, length);
    omitted += length - 2 * half;
    length = 2 * half;
  }

  function write(bytes: Buffer): void {
    if (length + bytes.length > buffer.length) {
      const size = Math.max(length + bytes.length, Math.min(2 * buffer.length, 3 * half));
      buffer = Buffer.concat([buffer.subarray(0, length)], size);
    }
    length += bytes.copy(buffer, length);
    if (length >= 3 * half) dropMiddle();
  }

  function take(last: boolean): Piece[] {
    dropMiddle();
    const held = buffer.subarray(0, length);
    const end = last ? length : wholeLength(held);
    const cut = omitted > 0 ? half : end;
    const pieces = [...split(held.subarray(0, cut), start), ...split(held.subarray(cut, end), start + cut + omitted)];
    start += end + omitted;
    omitted = 0;
    buffer = Buffer.from(held.subarray(end));
    length = buffer.length;
    return pieces;
  }

  function split(bytes: Buffer, at: number): Piece[] {
    return Array.from({ length: Math.ceil(bytes.length / PIECE_BYTES) }, (_, i) => ({
      stream,
      at: at + i * PIECE_BYTES,
      bytes: bytes.subarray(i * PIECE_BYTES, (i + 1) * PIECE_BYTES),
    }));
  }

  return { write, take };
}

/** The text of pieces that are in order, with a mark wherever some are missing. */
export function printed(pieces: readonly Piece[]): Printed {
  const stdout = join(pieces.filter(({ stream }) => stream === 'stdout'));
  const stderr = join(pieces.filter(({ stream }) => stream === 'stderr'));
  return { stdout: stdout.toString(), stderr: stderr.toString(), lossy: !isUtf8(stdout) || !isUtf8(stderr) };
}

function join(pieces: readonly Piece[]): Buffer {
  const stretches: { at: number; end: number; parts: Uint8Array[] }[] = [];
  for (const { at, bytes } of pieces) {
    const previous = stretches.at(-1);
    const stretch = previous?.end === at ? previous : { at, end: at, parts: [] };
    if (stretch !== previous) stretches.push(stretch);
    stretch.parts.push(bytes);
    stretch.end += bytes.length;
  }
  let shownTo = 0;
  return Buffer.concat(
    stretches.flatMap(({ at, parts }, index) => {
      const bytes = Buffer.concat(parts);
      const from = index === 0 ? 0 : Math.max(0, bytes.subarray(0, 4).findIndex(startsCharacter));
      const to = index === stretches.length - 1 ? bytes.length : wholeLength(bytes);
      const mark = index === 0 ? '' : `\n[… ${at + from - shownTo} bytes omitted …]\n`;
      shownTo = at + to;
      return [Buffer.from(mark), bytes.subarray(from, to)];
    }),
  );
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
