/** Resolves when `work` settles, the time is up or the signal aborts, whichever is first. */
export function waitFor(work: Promise<unknown>, ms: number, signal?: AbortSignal): Promise<void> {
  if (signal?.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const done = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', done);
      resolve();
    };
    const timer = setTimeout(done, Math.max(0, ms));
    signal?.addEventListener('abort', done);
    work.then(done, done);
  });
}

/** Waits for a turn under a key, and resolves to the function that ends it. An abort gives up the place in line. */
export type Turns = (key: string, signal?: AbortSignal) => Promise<() => void>;

export function createTurns(atOnce: number): Turns {
  const lines = new Map<string, { active: number; waiting: Set<() => void> }>();
  return async (key, signal) => {
    signal?.throwIfAborted();
    const line = lines.get(key) ?? { active: 0, waiting: new Set() };
    lines.set(key, line);
    if (line.active < atOnce) line.active += 1;
    else await standIn(line.waiting, signal);
    return () => {
      const [next] = line.waiting;
      if (next) next();
      else if (--line.active === 0) lines.delete(key);
    };
  };
}

function standIn(waiting: Set<() => void>, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve, reject) => {
    const leave = (): void => {
      waiting.delete(leave);
      signal?.removeEventListener('abort', leave);
      if (signal?.aborted) reject(signal.reason);
      else resolve();
    };
    waiting.add(leave);
    signal?.addEventListener('abort', leave);
  });
}
