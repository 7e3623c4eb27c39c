import { deflateSync, inflateSync } from 'node:zlib';

// Large inputs come here only on a worker thread, which has nothing else to do meanwhile.

export function compress(text: string): Buffer {
  const packed = deflateSync(text, { level: 1 });
  // A slice of zlib's larger buffer would take all of that buffer with it to another thread.
  return Buffer.from(new Uint8Array(packed).buffer);
}

export function expand(packed: Uint8Array): Buffer {
  return inflateSync(packed, { chunkSize: 1 << 18 });
}
