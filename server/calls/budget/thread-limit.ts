// V8 limits a thread's heap, but not its buffers. A thread that holds too much of the two together ends itself.
import { getHeapStatistics } from 'node:v8';
import { collectGarbage } from './garbage.js';

const MB = 1024 * 1024;
const CHECK_MS = 10;
/** More of a task's buffers than this are not left for the next one. */
const LEFT_OVER_BYTES = 16 * MB;
const TYPED_ARRAYS = [
  'Uint8Array',
  'Uint8ClampedArray',
  'Int16Array',
  'Uint16Array',
  'Int32Array',
  'Uint32Array',
] as const;

let limit = Infinity;
let checksArrays = false;

function isOver(more: number): boolean {
  const { used_heap_size, external_memory } = getHeapStatistics();
  return used_heap_size + external_memory + more > limit;
}

function check(more = 0): void {
  if (!isOver(more)) return;
  // The second collection waits until the buffers that the first one found have been freed.
  collectGarbage();
  collectGarbage({ type: 'minor' });
  if (isOver(more)) process.exit(1);
}

/** Call it on a worker thread only. Work that runs through the function that it returns is checked whenever it waits. */
export function limitThread(megabytes: number): <T>(work: () => Promise<T>) => Promise<T> {
  limit = megabytes * MB;
  return (work) => {
    if (getHeapStatistics().external_memory > LEFT_OVER_BYTES) collectGarbage();
    const timer = setInterval(check, CHECK_MS);
    return work().finally(() => clearInterval(timer));
  };
}

/** For PDF.js, which inflates a stream into ever larger arrays without waiting in between, and has no limit of its own. */
export function checkEachTypedArray(): void {
  if (checksArrays || limit === Infinity) return;
  checksArrays = true;
  let unchecked = 0;
  for (const name of TYPED_ARRAYS) {
    const checked = new Proxy(globalThis[name], {
      construct(original, args, subclass): object {
        const bytes = typeof args[0] === 'number' ? args[0] * original.BYTES_PER_ELEMENT : 0;
        if (bytes > 0) unchecked += bytes;
        if (unchecked > MB) {
          unchecked = 0;
          check(bytes);
        }
        return Reflect.construct(original, args, subclass === checked ? original : subclass);
      },
    });
    Reflect.set(globalThis, name, checked);
  }
}
