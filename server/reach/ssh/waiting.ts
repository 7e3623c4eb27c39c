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

/** Waits for a turn under a key, and resolves to the function that ends the turn. */
export type Turns = (key: string) => Promise<() => void>;

export function createTurns(atOnce: number): Turns {
  const lines = new Map<string, { active: number; waiting: (() => void)[] }>();
  return async (key) => {
    const line = lines.get(key) ?? { active: 0, waiting: [] };
    lines.set(key, line);
    if (line.active < atOnce) line.active += 1;
    else await new Promise<void>((resolve) => line.waiting.push(resolve));
    return () => {
      const next = line.waiting.shift();
      if (next) next();
      else if (--line.active === 0) lines.delete(key);
    };
  };
}
