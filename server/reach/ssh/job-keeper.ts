import { setTimeout as sleep } from 'node:timers/promises';
import { type Job, type JobStore, LOST, type Piece } from '../../core/job.js';
import type { Log } from '../../core/services.js';
import type { Execution } from './execution.js';

const BEAT_MS = 1_000;
/** A job that prints faster than this is written less often, and loses the middle of what it printed meanwhile. */
const STORED_BYTES_PER_MS = 128;
/** For how many beats an ending is held while the store is down. */
const MAX_LATE_BEATS = 3_600;

/** Keeps the jobs whose connections this process holds in step with the store. */
export interface JobKeeper {
  keep(job: Job, execution: Execution): void;
  /** Records the jobs still running as lost. They are not killed: half a migration is worse than an unknown one. */
  close(): Promise<void>;
}

export function createJobKeeper(store: JobStore, log: Log): JobKeeper {
  const kept = new Map<Promise<void>, () => void>();
  let closing = false;

  async function tend(job: Job, execution: Execution, interrupt: AbortSignal): Promise<void> {
    let unwritten: Piece[] = [];
    let nextWriteAt = 0;

    async function writeOutput(): Promise<void> {
      if (unwritten.length === 0) unwritten = execution.take();
      if (unwritten.length === 0) return;
      await store.append(job, unwritten);
      nextWriteAt = Date.now() + unwritten.reduce((sum, { bytes }) => sum + bytes.length, 0) / STORED_BYTES_PER_MS;
      unwritten = [];
    }

    /** Resolves to whether the ending is stored. */
    async function report(): Promise<boolean> {
      const ending = execution.ending ?? (closing ? LOST : undefined);
      const order = await store.beat(job.id);
      if (order !== 'run') execution.stop();
      if (order !== 'removed') {
        if (ending && unwritten.length > 0) await writeOutput();
        if (ending || Date.now() >= nextWriteAt) await writeOutput();
      }
      if (ending) await store.end(job, ending);
      return ending !== undefined;
    }

    let failing = false;
    for (let late = 0; late < MAX_LATE_BEATS; late += execution.ending ? 1 : 0) {
      const isLastChance = closing;
      try {
        if (await report()) return;
        failing = false;
      } catch (err) {
        if (!failing) log.warn({ err, job: job.id }, 'a job could not be written to the store');
        failing = true;
      }
      if (isLastChance) return;
      await sleep(BEAT_MS, undefined, failing && !closing ? {} : { signal: interrupt }).catch(() => {});
    }
  }

  return {
    keep(job, execution) {
      const interrupt = new AbortController();
      void execution.ended.then(() => interrupt.abort());
      const tending: Promise<void> = tend(job, execution, interrupt.signal).finally(() => kept.delete(tending));
      kept.set(tending, () => interrupt.abort());
    },
    async close() {
      closing = true;
      for (const wake of kept.values()) wake();
      await Promise.all(kept.keys());
    },
  };
}
