import { deflateSync, inflateSync } from 'node:zlib';

export function compress(text: string): Buffer {
  return deflateSync(text, { level: 1 });
}

export function expand(packed: Uint8Array): string {
  return inflateSync(packed, { chunkSize: 1 << 18 }).toString();
}
