// The thread of a worker's process that runs tasks.
import { parentPort } from 'node:worker_threads';
import { collectAfterMoving, collectGarbage } from '../../budget/garbage.js';
import { CHUNK_BYTES, type Pieces } from '../../kept/chunks.js';
import type { Outside } from '../outside.js';
import { runTask } from '../task.js';
import { createPeer } from './peer.js';
import { type OfServer, type OfWorker, withParts } from './protocol.js';

/** After a task that took longer than this, its garbage is collected, so that it does not count against the next. */
const LONG_TASK_MS = 200;

let outgoing: AsyncIterator<Uint8Array> | undefined;

const worker: OfWorker = {
  async run(task, partSizes) {
    const startedAt = Date.now();
    try {
      return await runTask(withParts(task, await fetchParts(partSizes)), outside);
    } finally {
      outgoing = undefined;
      if (Date.now() - startedAt > LONG_TASK_MS) setImmediate(() => collectGarbage('full'));
    }
  },
  async piece() {
    const { value } = (await outgoing?.next()) ?? {};
    collectAfterMoving(CHUNK_BYTES);
    // A view would take all the memory that it lies in with it.
    return value && new Uint8Array(value);
  },
};
const server = createPeer<OfServer>((message) => parentPort?.postMessage(message), worker);
parentPort?.on('message', server.receive);

const outside: Outside = {
  scrubHead: (window, isLast) => server.ask('scrubHead', window, isLast),
  scrubJson: (json) => server.ask('scrubJson', json),
  holdsSecret: (text) => server.ask('holdsSecret', text),
  redacted: () => server.ask('redacted'),
  chunk: (position) => server.ask('chunk', position),
  keepSource: (blocks, chars) => offering(blocks).ask('keepSource', chars),
  keepIndex: (index, blocks) => offering(blocks).ask('keepIndex', index),
  save: (label, bytes) => offering(bytes).ask('save', label),
};

function offering(pieces: Pieces): typeof server {
  outgoing = (async function* () {
    yield* pieces;
  })();
  return server;
}

async function fetchParts(sizes: number[]): Promise<Buffer[]> {
  const parts = sizes.map((size) => Buffer.alloc(size));
  for (const [index, part] of parts.entries()) {
    for (let from = 0; from < part.length; from += CHUNK_BYTES) {
      part.set(await server.ask('part', index, from), from);
      collectAfterMoving(CHUNK_BYTES);
    }
  }
  return parts;
}
