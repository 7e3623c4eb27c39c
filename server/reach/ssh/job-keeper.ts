import { setTimeout as sleep } from 'node:timers/promises';
import { type Job, type JobStore, LOST, type Piece } from '../../core/job.js';
import type { Log } from '../../core/services.js';
import type { Execution } from './execution.js';
import { waitFor } from './waiting.js';

const BEAT_MS = 1_000;
const INSURED_AFTER_MS = 1_000;
/** A job that prints faster than this is written less often, and loses the middle of what it printed meanwhile. */
const STORED_BYTES_PER_MS = 128;
/** For how many beats an ending is held while the store is down. */
const MAX_LATE_BEATS = 3_600;

/** Keeps the jobs that this process holds in step with the store. */
export interface JobKeeper {
  keep(job: Job, execution: Execution): void;
  /**
   * Stores a command that takes a while, though its call still waits for it, so that it is picked up if this process
   * dies. It calls `first` before that. Resolves, once the wait is over, to whether it may have been stored.
   */
  insure(job: Job, execution: Execution, wait: Promise<void>, first: () => Promise<void>): Promise<boolean>;
  has(id: string): boolean;
  /** Stops a job that is held here without waiting for its next beat. */
  stop(id: string): void;
  /** Resolves after `ms`, or as soon as the end of a job that is held here has been stored. */
  pause(id: string, ms: number): Promise<void>;
  /**
   * Hands the jobs that have a spool to the next replica, and records the others as lost. None is killed: half a
   * migration is worse than an unknown one.
   */
  close(): Promise<void>;
}

export function createJobKeeper(store: JobStore, log: Log): JobKeeper {
  const kept = new Map<string, { tending: Promise<void>; wake(): void; stop(): void }>();
  const insured = new Set<string>();
  let closing = false;

  /** Resolves to whether the job's spool is still needed. */
  async function tend(job: Job, execution: Execution, interrupt: AbortSignal): Promise<'leave' | 'remove'> {
    let unwritten: Piece[] = [];
    let nextWriteAt = 0;

    async function writeOutput(): Promise<void> {
      if (unwritten.length === 0) unwritten = execution.take();
      if (unwritten.length === 0) return;
      await store.append(job, unwritten);
      nextWriteAt = Date.now() + unwritten.reduce((sum, { bytes }) => sum + bytes.length, 0) / STORED_BYTES_PER_MS;
      unwritten = [];
    }

    /** Resolves to undefined while there is more to do. */
    async function report(): Promise<'leave' | 'remove' | undefined> {
      // A slow host must not hold up the beat, or the job would look abandoned.
      if (!closing) await waitFor(execution.look(), BEAT_MS, interrupt);
      const ending = execution.ending ?? (closing && !execution.spool ? LOST : undefined);
      const order = await store.beat(job.id, { away: execution.isAway });
      if (order === 'taken') return 'leave';
      if (order !== 'run') execution.stop();
      if (order !== 'removed') {
        if (ending && unwritten.length > 0) await writeOutput();
        if (ending || Date.now() >= nextWriteAt) await writeOutput();
      }
      if (ending) return (await store.end(job, ending)) ? 'remove' : 'leave';
      if (closing) await store.handOver(job.id);
      return undefined;
    }

    let failing = false;
    for (let late = 0; late < MAX_LATE_BEATS; late += execution.ending ? 1 : 0) {
      const isLastChance = closing;
      try {
        const verdict = await report();
        if (verdict) return verdict;
        failing = false;
      } catch (err) {
        if (!failing) log.warn({ err, job: job.id }, 'a job could not be written to the store');
        failing = true;
      }
      if (isLastChance) break;
      await sleep(BEAT_MS, undefined, failing && !closing ? {} : { signal: interrupt }).catch(() => {});
    }
    return 'leave';
  }

  return {
    keep(job, execution) {
      const interrupt = new AbortController();
      void execution.ended.then(() => interrupt.abort());
      const tending = tend(job, execution, interrupt.signal)
        .then(execution.close)
        .finally(() => kept.delete(job.id));
      kept.set(job.id, { tending, wake: () => interrupt.abort(), stop: execution.stop });
    },
    async insure(job, execution, wait, first) {
      let isOver = false;
      const over = wait.then(() => {
        isOver = true;
      });
      const isOverWithin = (ms: number): Promise<boolean> => waitFor(over, ms).then(() => isOver);
      if (!execution.spool || (await isOverWithin(INSURED_AFTER_MS))) return false;
      insured.add(job.id);
      try {
        await first();
        await store.create(job, []);
        while (!(await isOverWithin(BEAT_MS))) {
          const order = await store.beat(job.id, { away: execution.isAway }).catch(() => 'run');
          if (order === 'stop' || order === 'removed') execution.stop();
        }
      } catch (err) {
        log.warn({ err, job: job.id }, 'a job could not be written to the store');
      }
      insured.delete(job.id);
      return true;
    },
    has: (id) => kept.has(id) || insured.has(id),
    stop: (id) => kept.get(id)?.stop(),
    pause(id, ms) {
      const tending = kept.get(id)?.tending;
      return tending ? waitFor(tending, ms) : sleep(ms);
    },
    async close() {
      closing = true;
      for (const { wake } of kept.values()) wake();
      await Promise.all([...kept.values()].map(({ tending }) => tending));
    },
  };
}
