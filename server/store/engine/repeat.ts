export interface Repeating {
  /** Waits for the round under way. */
  close(): Promise<void>;
}

/** Runs a round now and then at each interval, never two at once. A long round should end when its signal aborts. */
export function repeat(
  everyMs: number,
  round: (closing: AbortSignal) => Promise<void>,
  onFailure: (error: unknown) => void,
): Repeating {
  const closing = new AbortController();
  let running: Promise<void> | undefined;

  function start(): void {
    running ??= round(closing.signal)
      .catch(onFailure)
      .finally(() => {
        running = undefined;
      });
  }

  const timer = setInterval(start, everyMs).unref();
  start();
  return {
    async close() {
      closing.abort();
      clearInterval(timer);
      await running;
    },
  };
}
