import { setImmediate } from 'node:timers/promises';

let last: Promise<void> = Promise.resolve();

/** Each caller gets a round of the event loop to itself, so that work which arrives together does not run in one go. */
export function nextRound(): Promise<void> {
  last = last.then(() => setImmediate());
  return last;
}
