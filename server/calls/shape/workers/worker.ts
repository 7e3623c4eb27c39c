import { type ChildProcess, fork } from 'node:child_process';
import { collectAfterMoving } from '../../budget/garbage.js';
import { CHUNK_BYTES } from '../../kept/chunks.js';
import type { Outside } from '../outside.js';
import type { Done, Task } from '../task.js';
import { createPeer, type Message } from './peer.js';
import { CRASHED, type OfServer, type OfWorker, partsOf, withParts } from './protocol.js';

/** Left to itself, glibc comes to keep freed blocks of up to 32 MB, which would count against the limit. */
const ENVIRONMENT = { MALLOC_MMAP_THRESHOLD_: '131072', MALLOC_ARENA_MAX: '2' };

export interface Limits {
  /** V8 collects garbage to stay within this. */
  heapMb: number;
  /** Past this the process ends, whatever holds the memory. */
  residentMb: number;
}

/**
 * A process that runs one task at a time. A thread would not do: nothing limits its buffers, and what it frees stays
 * with the server. The process never has a key or a credential of the server's.
 */
export interface Worker {
  /** Undefined if the task outgrew the worker, or if that was stopped. */
  run(task: Task, outside: Outside): Promise<Done | undefined>;
  isAlive(): boolean;
  stop(): Promise<void>;
}

export function startWorker({ heapMb, residentMb }: Limits): Worker {
  const child = fork(new URL('./process.js', import.meta.url), [heapMb, residentMb].map(String), {
    env: ENVIRONMENT,
    execArgv: [],
    serialization: 'advanced',
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
  let isAlive = true;
  const ended = endOf(child).finally(() => {
    isAlive = false;
  });

  return {
    async run(task, outside) {
      const parts = partsOf(task);
      async function* pieces(): AsyncGenerator<Uint8Array> {
        for (let piece = await peer.ask('piece'); piece; piece = await peer.ask('piece')) yield piece;
      }
      const server: OfServer = {
        ...outside,
        part: async (index, from) => parts[index]?.subarray(from, from + CHUNK_BYTES) ?? new Uint8Array(),
        keepSource: (chars) => outside.keepSource(pieces(), chars),
        keepIndex: (index) => outside.keepIndex(index, pieces()),
        save: (label) => outside.save(label, pieces()),
      };
      // A message fails to be sent only when the process has ended, which is noticed below.
      const peer = createPeer<OfWorker>((message) => child.send(message, () => {}), server);
      function receive(message: Message): void {
        // Most messages carry a chunk or a window of text, or ask for one.
        collectAfterMoving(CHUNK_BYTES);
        peer.receive(message);
      }
      child.on('message', receive).on('disconnect', peer.end).on('error', peer.end);
      // A worker that ended while it was idle sends no further event.
      if (!child.connected) peer.end();
      try {
        const sizes = parts.map(({ length }) => length);
        return await peer.ask('run', withParts(task, []), sizes);
      } catch (error) {
        if (child.connected) throw error;
        const failure = await ended;
        if (failure) throw failure;
        return undefined;
      } finally {
        peer.end();
        child.off('message', receive).off('disconnect', peer.end).off('error', peer.end);
      }
    },
    isAlive: () => isAlive,
    async stop() {
      isAlive = false;
      child.kill('SIGKILL');
      await ended;
    },
  };
}

/** Resolves to an error, unless the process was killed or ran out of memory. */
function endOf(child: ChildProcess): Promise<Error | undefined> {
  return new Promise((resolve) => {
    child.on('error', resolve);
    child.on('exit', (code) => resolve(code === CRASHED ? new Error('A worker failed') : undefined));
  });
}
