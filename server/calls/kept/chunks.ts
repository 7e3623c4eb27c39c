export const CHUNK_BYTES = 256 * 1024;

export type Pieces = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/** The same bytes, with no copy. A Buffer arrives from a worker as a plain Uint8Array. */
export function asBuffer({ buffer, byteOffset, length }: Uint8Array): Buffer {
  return Buffer.from(buffer, byteOffset, length);
}

/** The same bytes in pieces of CHUNK_BYTES, but for the last. */
export async function* inChunks(pieces: Pieces): AsyncGenerator<Buffer> {
  let held: Uint8Array[] = [];
  let room = CHUNK_BYTES;
  for await (let piece of pieces) {
    while (piece.length >= room) {
      const last = asBuffer(piece).subarray(0, room);
      yield held.length > 0 ? Buffer.concat([...held, last]) : last;
      [piece, held, room] = [piece.subarray(room), [], CHUNK_BYTES];
    }
    if (piece.length > 0) held.push(piece);
    room -= piece.length;
  }
  if (room < CHUNK_BYTES) yield Buffer.concat(held);
}
