import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

/** A buffer must be dead by the second collection that meets it, or it is kept as an old one. */
const BYTES_BETWEEN_COLLECTIONS = 2 * 1024 * 1024;
const MAX_GARBAGE_BYTES = 80 * 1024 * 1024;
const WATCH_MS = 100;

let gc: ((options?: object) => void) | undefined;
let movedBytes = 0;

/** Runs this thread's garbage collector, which V8 offers only to contexts that are made after it was asked to. */
export function collectGarbage(kind: 'young' | 'full' | 'thorough'): void {
  if (!gc) setFlagsFromString('--expose-gc');
  gc ??= runInNewContext('gc');
  if (kind === 'young') gc?.({ type: 'minor' });
  else gc?.();
  // Node 24 keeps the freed pages unless it is asked in this way. Node 20 takes any option to mean a young collection.
  if (kind === 'thorough') gc?.({ type: 'major', flavor: 'last-resort' });
}

/**
 * Each byte of a file passes through half a dozen buffers, which hardly touch the heap. Left to itself, V8 lets 64 MB
 * of them pile up and then marks the whole heap. Collecting the young ones takes under a millisecond.
 */
export function collectAfterMoving(bytes: number): void {
  movedBytes += bytes;
  if (movedBytes < BYTES_BETWEEN_COLLECTIONS) return;
  movedBytes = 0;
  collectGarbage('young');
}

/** On a large machine V8 lets garbage grow to three times what is in use. This collects it once there may be 80 MB. */
export function limitGarbage(): void {
  function inUse(): number {
    const { used_heap_size, external_memory } = getHeapStatistics();
    return used_heap_size + external_memory;
  }
  let least = inUse();
  setInterval(() => {
    const now = inUse();
    least = Math.min(least, now);
    if (now - least < MAX_GARBAGE_BYTES) return;
    collectGarbage('full');
    least = inUse();
  }, WATCH_MS).unref();
}
