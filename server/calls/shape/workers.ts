import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { ReacherError, systemCode } from '../../core/errors.js';
import type { Input, Output, StepName } from './steps.js';
import type { Answer } from './worker.js';

const THREADS = 2;
const HEAP_MB = 1_024;
const MAX_WAITING = 128;
const MAX_WAITING_PER_MEMBER = 32;
const IDLE_MS = 10_000;
const ASK_FOR_LESS = 'Ask for less, or for another format.';

export interface Workers {
  /** Runs a step on a thread, which is ended if the signal aborts first. */
  run<Name extends StepName>(
    name: Name,
    input: Input<Name>,
    member: string,
    signal: AbortSignal,
  ): Promise<Output<Name>>;
  close(): Promise<void>;
}

/** Threads start on demand and end when idle. A member has one at a time, so nobody can occupy them all. */
export function createWorkers(): Workers {
  const all = new Set<Worker>();
  const idle = new Map<Worker, NodeJS.Timeout>();
  const served = new Set<string>();
  const waiting = new Set<{ member: string; start(): void }>();

  function admit(): void {
    for (const turn of waiting) {
      if (served.size >= THREADS || served.has(turn.member)) continue;
      served.add(turn.member);
      turn.start();
    }
  }

  function turnOf(member: string, signal: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      const turn = { member, start: () => leave(resolve) };
      const giveUp = (): void =>
        leave(() => reject(new ReacherError('busy', 'Too many large replies are being converted at once')));
      function leave(settle: () => void): void {
        waiting.delete(turn);
        signal.removeEventListener('abort', giveUp);
        settle();
      }
      const own = [...waiting].filter((other) => other.member === member).length;
      if (signal.aborted || waiting.size >= MAX_WAITING || own >= MAX_WAITING_PER_MEMBER) return giveUp();
      signal.addEventListener('abort', giveUp);
      waiting.add(turn);
      admit();
    });
  }

  function acquire(): Worker {
    for (const [worker, timer] of idle) {
      clearTimeout(timer);
      idle.delete(worker);
      return worker;
    }
    const resourceLimits = { maxOldGenerationSizeMb: HEAP_MB };
    const worker = new Worker(new URL('./worker.js', import.meta.url), { resourceLimits, env: {} });
    all.add(worker);
    return worker.on('error', () => end(worker));
  }

  async function end(worker: Worker): Promise<void> {
    clearTimeout(idle.get(worker));
    idle.delete(worker);
    all.delete(worker);
    await worker.terminate();
  }

  async function ask<Name extends StepName>(
    name: Name,
    input: Input<Name>,
    signal: AbortSignal,
  ): Promise<Answer<Name>> {
    const worker = acquire();
    try {
      worker.postMessage({ name, input });
      const [answer] = await once(worker, 'message', { signal });
      idle.set(worker, setTimeout(end, IDLE_MS, worker));
      return answer;
    } catch (error) {
      await end(worker);
      if (signal.aborted)
        throw new ReacherError('timeout', 'Converting the reply took too long', { hint: ASK_FOR_LESS });
      if (systemCode(error) !== 'ERR_WORKER_OUT_OF_MEMORY') throw error;
      throw new ReacherError('too_large', `Converting the reply takes more than ${HEAP_MB} MB`, { hint: ASK_FOR_LESS });
    }
  }

  return {
    async run(name, input, member, signal) {
      await turnOf(member, signal);
      try {
        const answer = await ask(name, input, signal);
        if ('output' in answer) return answer.output;
        const { code, message, hint = ASK_FOR_LESS } = answer.failure;
        throw new ReacherError(code, message, { hint });
      } finally {
        served.delete(member);
        admit();
      }
    },
    async close() {
      await Promise.all([...all].map(end));
    },
  };
}
