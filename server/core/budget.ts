import { setImmediate } from 'node:timers/promises';

/** The most of a reply, or of anything unpacked, that is held whole. More than that can only be a file. */
export const MAX_WHOLE_BYTES = 25 * 1024 * 1024;

/** Gives a place back. Only the first call counts. */
export type Leave = () => void;

/** A few places, for which members take turns. */
export interface Lane {
  /** Waits for a place. Throws `busy` if the signal aborts first, or if too many are waiting. */
  enter(member: string, signal: AbortSignal): Promise<Leave>;
}

/** Some bytes of the budget, which start at none. */
export interface Share {
  /** False, with nothing changed, if it cannot grow to that. Zero gives it all back. */
  resize(bytes: number): boolean;
}

/** Gives a new share for a member's id. */
export type Allowance = (member: string) => Share;

/** The memory of one call, or of one transfer outside a call. */
export interface Holding {
  /** Asks before holding this much more. If there is no room now, the promise waits for it or rejects with `busy`. */
  reserve(bytes: number): Promise<void> | undefined;
  /** Gives back what was reserved, also where the wait for it failed. */
  release(bytes: number): void;
  /** Records that at least this much is held already. It is never refused, but leaves less for new work. */
  holds(bytes: number): void;
}

/** The server's one memory budget: a pool of bytes, and turns on the two workers that convert and search. */
export interface Budget {
  /** For what every call under way holds. */
  calls: Allowance;
  /** For what cannot wait for room: large requests, and what commands print. */
  arrivals: Allowance;
  /** For all that can wait. The signal ends a wait, and `close` gives everything back. */
  holding(member: string, signal: AbortSignal): Holding & { close(): void };
  light: Lane;
  heavy: Lane;
}

/** Holds bytes for as long as some work takes. */
export async function whileHolding<T>(memory: Holding, bytes: number, work: () => Promise<T>): Promise<T> {
  try {
    await memory.reserve(bytes);
    return await work();
  } finally {
    memory.release(bytes);
  }
}

/** What V8 needs for a text, which is two bytes a character once any is beyond Latin-1. */
export function bytesHeldBy(text: string): number {
  return text.length * (/[^\0-\xff]/.test(text) ? 2 : 1);
}

let lastRound: Promise<void> = Promise.resolve();

/** Each caller gets a round of the event loop to itself, so that work which arrives together does not run in one go. */
export function nextRound(): Promise<void> {
  lastRound = lastRound.then(() => setImmediate());
  return lastRound;
}
