import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

/** A buffer must be dead by the second collection that meets it, or it is kept as an old one. */
const BYTES_BETWEEN_COLLECTIONS = 2 * 1024 * 1024;

let gc: ((options?: { type: 'minor' }) => void) | undefined;
let movedBytes = 0;

/** Runs this thread's garbage collector, which V8 offers only to contexts that are made after it was asked to. */
export function collectGarbage(options?: { type: 'minor' }): void {
  if (!gc) setFlagsFromString('--expose-gc');
  gc ??= runInNewContext('gc');
  gc?.(options);
}

/**
 * Each byte of a file passes through half a dozen buffers, which hardly touch the heap. Left to itself, V8 lets 64 MB
 * of them pile up and then marks the whole heap. Collecting the young ones takes under a millisecond.
 */
export function collectAfterMoving(bytes: number): void {
  movedBytes += bytes;
  if (movedBytes < BYTES_BETWEEN_COLLECTIONS) return;
  movedBytes = 0;
  collectGarbage({ type: 'minor' });
}
