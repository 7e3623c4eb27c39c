import { ReacherError } from '../../core/errors.js';

const MAX_BATCH = 500;
/** Only a stalled database lets a queue grow so long. */
const MAX_WAITING = 5_000;

interface Waiting<Item, Result> {
  item: Item;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

/**
 * Lets overlapping calls share one statement, and its result. Batches run one at a time, in order, and an item only
 * joins one that has yet to start: what it reads is as fresh as a statement of its own would find it.
 */
export function inBatches<Item, Result>(run: (items: Item[]) => Promise<Result>): (item: Item) => Promise<Result> {
  const queue: Waiting<Item, Result>[] = [];
  let running = false;

  async function runNext(): Promise<void> {
    const batch = queue.splice(0, MAX_BATCH);
    try {
      const result = await run(batch.map(({ item }) => item));
      for (const { resolve } of batch) resolve(result);
    } catch (error) {
      for (const { reject } of batch) reject(error);
    }
    running = false;
    schedule();
  }

  // At the end of the turn, by when every request that has arrived with it has joined.
  function schedule(): void {
    if (running || queue.length === 0) return;
    running = true;
    setImmediate(runNext);
  }

  return (item) =>
    new Promise((resolve, reject) => {
      if (queue.length >= MAX_WAITING) throw new ReacherError('unavailable', "Reacher's database is not keeping up");
      queue.push({ item, resolve, reject });
      schedule();
    });
}
