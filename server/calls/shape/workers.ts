import type { Budget, Lane } from '../../core/budget.js';
import { ReacherError } from '../../core/errors.js';
import type { Outside } from './outside.js';
import type { Done, Task } from './task.js';
import { type Limits, startWorker, type Worker } from './workers/worker.js';

interface Kind extends Limits {
  /** It ends when it has been idle for this long, which gives its memory back. */
  idleMs: number;
  /** A task that takes longer has outgrown it. */
  limitMs?: number;
}

const LIGHT: Kind = { heapMb: 48, residentMb: 105, idleMs: 10_000, limitMs: 5_000 };
const HEAVY: Kind = { heapMb: 272, residentMb: 410, idleMs: 1_000 };
/** A worker that was busy for this long is not used again, since some of what it freed would count against the next task. */
const WORN_MS = 2_000;
const ASK_FOR_LESS = 'Ask for less, or for another format.';

export interface Turn {
  member: string;
  /** Ends the wait with `busy`, and the work with `timeout`. */
  signal: AbortSignal;
  /** Asked for each attempt, since a task may be started again. */
  outside(): Outside;
  isLight: boolean;
}

export interface Workers {
  run(task: Task, turn: Turn): Promise<Done>;
  close(): Promise<void>;
}

/** Two workers, so that a small task never waits behind a large one. What outgrows the light one moves to the other. */
export function createWorkers(budget: Pick<Budget, 'light' | 'heavy'>): Workers {
  const [light, heavy] = [createSeat(budget.light, LIGHT), createSeat(budget.heavy, HEAVY)];
  return {
    async run(task, turn) {
      const done =
        (turn.isLight && (await light.run(task, turn))) ||
        (await heavy.run(task, turn)) ||
        ('fresh' in task.input && (await heavy.run({ ...task, asPlainText: true }, turn)));
      if (done) return done;
      throw new ReacherError('too_large', 'Converting the reply takes too much memory', { hint: ASK_FOR_LESS });
    },
    async close() {
      await Promise.all([light.close(), heavy.close()]);
    },
  };
}

/** One worker at a time, which is started on demand. */
interface Seat {
  /** Undefined if the task outgrew the worker. */
  run(task: Task, turn: Turn): Promise<Done | undefined>;
  close(): Promise<void>;
}

function createSeat(lane: Lane, kind: Kind): Seat {
  let worker: Worker | undefined;
  let idle: NodeJS.Timeout | undefined;

  async function close(): Promise<void> {
    clearTimeout(idle);
    await worker?.stop();
  }

  async function attempt(task: Task, { signal, outside }: Turn): Promise<Done | undefined> {
    clearTimeout(idle);
    if (!worker?.isAlive()) worker = startWorker(kind);
    const startedAt = Date.now();
    const limit = kind.limitMs && setTimeout(close, kind.limitMs);
    signal.addEventListener('abort', close);
    try {
      return await worker.run(task, outside());
    } finally {
      clearTimeout(limit);
      signal.removeEventListener('abort', close);
      if (Date.now() - startedAt > WORN_MS) await close();
      else idle = setTimeout(close, kind.idleMs).unref();
    }
  }

  return {
    async run(task, turn) {
      const askedAt = Date.now();
      const leave = await lane.enter(turn.member, turn.signal);
      const startedAt = Date.now();
      const done = await attempt(task, turn).finally(leave);
      if (done || !turn.signal.aborted) return done;
      // Whichever took more of the time is named as the cause.
      throw startedAt - askedAt > Date.now() - startedAt
        ? new ReacherError('busy', 'Too many large replies are being converted at once')
        : new ReacherError('timeout', 'Converting the reply took too long', { hint: ASK_FOR_LESS });
    },
    close,
  };
}
