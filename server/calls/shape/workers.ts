import { on } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { Budget, Lane } from '../../core/budget.js';
import { ReacherError, systemCode } from '../../core/errors.js';
import type { Done, Job } from './job.js';
import { type Answer, answerOf, type FromWorker, opened } from './messages.js';
import type { Outside } from './outside.js';

const LIGHT = { heapMb: 80, idleMs: 10_000, limitMs: 5_000 };
const HEAVY = { heapMb: 340, idleMs: 1_000, limitMs: Infinity };
/** A heap's limit does not cover buffers, which a PDF can inflate without end. */
const MAX_GROWTH_BYTES = 700 * 1024 * 1024;
const WATCH_MS = 100;
const ASK_FOR_LESS = 'Ask for less, or for another format.';

export interface Turn {
  member: string;
  /** Ends the wait with `busy`, and the work with `timeout`. */
  signal: AbortSignal;
  /** Asked for each attempt, since a job may be started again. */
  outside(): Outside;
  isLight: boolean;
}

export interface Workers {
  run(job: Job, turn: Turn): Promise<Done>;
  close(): Promise<void>;
}

/** Two threads, so that a small job never waits behind a large one. What outgrows the light one moves to the other. */
export function createWorkers(budget: Pick<Budget, 'light' | 'heavy'>): Workers {
  const [light, heavy] = [createThread(budget.light, LIGHT), createThread(budget.heavy, HEAVY)];
  return {
    async run(job, turn) {
      const done =
        (turn.isLight && (await light.run(job, turn))) ||
        (await heavy.run(job, turn)) ||
        ('fresh' in job.input && (await heavy.run({ ...job, asPlainText: true }, turn)));
      if (done) return done;
      throw new ReacherError('too_large', 'Converting the reply takes too much memory', { hint: ASK_FOR_LESS });
    },
    async close() {
      await Promise.all([light.close(), heavy.close()]);
    },
  };
}

interface Thread {
  /** Undefined if the job outgrew the thread. */
  run(job: Job, turn: Turn): Promise<Done | undefined>;
  close(): Promise<void>;
}

/** It starts on demand, and ends when idle, which gives its memory back. */
function createThread(lane: Lane, { heapMb, idleMs, limitMs }: typeof LIGHT): Thread {
  let worker: Worker | undefined;
  let idle: NodeJS.Timeout | undefined;

  async function close(): Promise<void> {
    clearTimeout(idle);
    const ending = worker;
    worker = undefined;
    await ending?.terminate();
  }

  function start(): Worker {
    const resourceLimits = { maxOldGenerationSizeMb: heapMb, maxYoungGenerationSizeMb: 16 };
    const started = new Worker(new URL('./worker.js', import.meta.url), { resourceLimits, env: {} });
    return started.on('error', () => worker === started && close());
  }

  async function attempt(job: Job, { signal, outside }: Turn, askedAt: number): Promise<Answer<Done> | undefined> {
    const [startedAt, memory, stop] = [Date.now(), process.memoryUsage.rss(), new AbortController()];
    const watch = setInterval(() => {
      const isOver = Date.now() - startedAt > limitMs || process.memoryUsage.rss() - memory > MAX_GROWTH_BYTES;
      if (isOver || signal.aborted) stop.abort();
    }, WATCH_MS);
    clearTimeout(idle);
    worker ??= start();
    try {
      const answer = await converse(worker, job, outside(), stop.signal);
      idle = setTimeout(close, idleMs);
      return answer;
    } catch (error) {
      await close();
      if (signal.aborted && startedAt - askedAt > Date.now() - startedAt) {
        throw new ReacherError('busy', 'Too many large replies are being converted at once');
      }
      if (signal.aborted)
        throw new ReacherError('timeout', 'Converting the reply took too long', { hint: ASK_FOR_LESS });
      if (stop.signal.aborted || systemCode(error) === 'ERR_WORKER_OUT_OF_MEMORY') return undefined;
      throw error;
    } finally {
      clearInterval(watch);
    }
  }

  return {
    async run(job, turn) {
      const askedAt = Date.now();
      const leave = await lane.enter(turn.member, turn.signal);
      const answer = await attempt(job, turn, askedAt).finally(leave);
      return answer && opened(answer);
    },
    close,
  };
}

/** Hands over a job, and answers its questions until it is done. */
async function converse(worker: Worker, job: Job, outside: Outside, signal: AbortSignal): Promise<Answer<Done>> {
  worker.postMessage({ job });
  for await (const [received] of on(worker, 'message', { signal })) {
    const message: FromWorker = received;
    if ('done' in message) return message.done;
    const { number, name, args } = message;
    // Node delivers a thread's messages in one go for as long as they keep coming.
    setImmediate(async () => {
      const answer = await answerOf(() => Reflect.apply(outside[name], outside, args));
      worker.postMessage({ number, answer });
    });
  }
  throw new Error('A thread stopped sending');
}
