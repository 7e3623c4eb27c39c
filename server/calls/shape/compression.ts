import { deflateSync, inflateSync } from 'node:zlib';

export function compress(text: string): Buffer {
  const packed = deflateSync(text, { level: 1 });
  // A slice of zlib's larger buffer would take all of that buffer with it to another thread.
  return Buffer.from(new Uint8Array(packed).buffer);
}

export function expand(packed: Uint8Array): string {
  return inflateSync(packed, { chunkSize: 1 << 18 }).toString();
}
