import { on } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { Budget, Lane } from '../../core/budget.js';
import { ReacherError, systemCode } from '../../core/errors.js';
import { type Answer, answerOf, type FromWorker, opened } from './messages.js';
import type { Outside } from './outside.js';
import type { Done, Task } from './task.js';

/** `heapMb` is what V8 enforces. `totalMb` also counts buffers, and the thread enforces it on itself. */
const LIGHT = { heapMb: 48, totalMb: 56, idleMs: 10_000, limitMs: 5_000 };
const HEAVY = { heapMb: 256, totalMb: 288, idleMs: 1_000, limitMs: undefined };
type Limits = typeof LIGHT | typeof HEAVY;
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

/** Two threads, so that a small task never waits behind a large one. What outgrows the light one moves to the other. */
export function createWorkers(budget: Pick<Budget, 'light' | 'heavy'>): Workers {
  const [light, heavy] = [createThread(budget.light, LIGHT), createThread(budget.heavy, HEAVY)];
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

interface Thread {
  /** Undefined if the task outgrew the thread. */
  run(task: Task, turn: Turn): Promise<Done | undefined>;
  close(): Promise<void>;
}

/** It starts on demand, and ends when idle, which gives its memory back. */
function createThread(lane: Lane, { heapMb, totalMb, idleMs, limitMs }: Limits): Thread {
  let worker: Worker | undefined;
  let idle: NodeJS.Timeout | undefined;

  async function close(): Promise<void> {
    clearTimeout(idle);
    const ending = worker;
    worker = undefined;
    await ending?.terminate();
  }

  function start(): Worker {
    const resourceLimits = { maxOldGenerationSizeMb: heapMb, maxYoungGenerationSizeMb: 24 };
    const started = new Worker(new URL('./worker.js', import.meta.url), {
      resourceLimits,
      workerData: totalMb,
      env: {},
    });
    const forget = (): unknown => worker === started && close();
    return started.on('error', forget).on('exit', forget);
  }

  async function attempt(task: Task, { signal, outside }: Turn, askedAt: number): Promise<Answer<Done> | undefined> {
    const [startedAt, stop] = [Date.now(), new AbortController()];
    const abort = (): void => stop.abort();
    const limit = limitMs && setTimeout(abort, limitMs);
    signal.addEventListener('abort', abort);
    clearTimeout(idle);
    worker ??= start();
    // A thread ends itself when it has outgrown its limit.
    const running = worker.once('exit', abort);
    try {
      const answer = await converse(running, task, outside(), stop.signal);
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
      clearTimeout(limit);
      signal.removeEventListener('abort', abort);
      running.off('exit', abort);
    }
  }

  return {
    async run(task, turn) {
      const askedAt = Date.now();
      const leave = await lane.enter(turn.member, turn.signal);
      const answer = await attempt(task, turn, askedAt).finally(leave);
      return answer && opened(answer);
    },
    close,
  };
}

/** Hands over a task, and answers its questions until it is done. */
async function converse(worker: Worker, task: Task, outside: Outside, signal: AbortSignal): Promise<Answer<Done>> {
  worker.postMessage({ task });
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
