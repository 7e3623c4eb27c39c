import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { asBuffer, CHUNK_BYTES } from '../../kept/chunks.js';
import type { Outside } from '../outside.js';

const PEEK_BYTES = 16 * 1024;

/** Bytes that can be read from their start, more than once. */
export type Open = () => AsyncIterable<Buffer>;

/** Bytes that can be read from anywhere. */
export interface Bytes {
  size: number;
  range(start: number, end: number): AsyncIterable<Buffer>;
}

export function bytesInMemory(whole: Buffer): Bytes {
  return bytesInChunks(whole.length, async (at) => whole.subarray(at * CHUNK_BYTES, (at + 1) * CHUNK_BYTES));
}

export function bytesInChunks(size: number, chunk: Outside['chunk']): Bytes {
  // A zip's directory is read in thousands of small steps.
  let last: { position: number; bytes: Promise<Uint8Array> } | undefined;
  return {
    size,
    async *range(start, end) {
      for (let at = start; at < Math.min(end, size); ) {
        const position = Math.floor(at / CHUNK_BYTES);
        if (last?.position !== position) last = { position, bytes: chunk(position) };
        const offset = position * CHUNK_BYTES;
        yield asBuffer(await last.bytes).subarray(at - offset, end - offset);
        at = offset + CHUNK_BYTES;
      }
    },
  };
}

export function gunzipped(open: Open): Open {
  // An error in either stream destroys the last, which ends its reader with it.
  return () => pipeline(Readable.from(open()), createGunzip({ chunkSize: 1 << 16 }), () => {});
}

/** Enough of the start to tell what the bytes are. */
export async function peek(open: Open): Promise<Buffer> {
  let start = Buffer.alloc(0);
  for await (const piece of open()) {
    start = Buffer.concat([start, piece.subarray(0, PEEK_BYTES - start.length)]);
    if (start.length === PEEK_BYTES) break;
  }
  return start;
}

/** Undefined if there are more than `limit` bytes. */
export async function collect(pieces: AsyncIterable<Buffer>, limit = Infinity): Promise<Buffer | undefined> {
  const held: Buffer[] = [];
  let size = 0;
  for await (const piece of pieces) {
    size += piece.length;
    if (size > limit) return undefined;
    held.push(piece);
  }
  return Buffer.concat(held);
}

export type Packing = 'zip' | 'gzip' | 'tar' | 'pdf';

/** By the bytes themselves, since file hosts label them as anything. */
export function packingOf(start: Buffer): Packing | undefined {
  const first = start.toString('latin1', 0, 5);
  if (first.startsWith('PK\x03\x04') || first.startsWith('PK\x05\x06')) return 'zip';
  if (first.startsWith('\x1f\x8b\x08')) return 'gzip';
  if (first === '%PDF-') return 'pdf';
  return ['ustar\x0000', 'ustar  \0'].includes(start.toString('latin1', 257, 265)) ? 'tar' : undefined;
}
