import type { Readable } from 'node:stream';

const FREE_BYTES = 16 * 2 ** 20;
const BURST_BYTES = 2 ** 20;
const REST_MS = 15;

/**
 * Rests a stream that floods, whose middle is dropped anyway. SSH's window then holds the sender back, and decrypting
 * leaves the thread to other calls for most of the time.
 */
export function pace(stream: Readable): void {
  let allowed = FREE_BYTES;
  stream.on('data', ({ length }: Buffer) => {
    allowed -= length;
    if (allowed > 0) return;
    allowed = BURST_BYTES;
    stream.pause();
    setTimeout(() => stream.resume(), REST_MS);
  });
}
