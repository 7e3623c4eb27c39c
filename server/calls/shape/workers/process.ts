// A worker's process. Its main thread only passes messages on, so it is always free to end a task that takes too much.
import { Worker } from 'node:worker_threads';
import { systemCode } from '../../../core/errors.js';
import { collectAfterMoving } from '../../budget/garbage.js';
import { CHUNK_BYTES } from '../../kept/chunks.js';
import { CRASHED } from './protocol.js';

const WATCH_MS = 10;

const [heapMb, residentMb = 0] = process.argv.slice(2).map(Number);
const resourceLimits = { maxOldGenerationSizeMb: heapMb, maxYoungGenerationSizeMb: 12 };
const thread = new Worker(new URL('./thread.js', import.meta.url), { resourceLimits });

/** `process.exit` would wait for the thread, which cannot be interrupted while it parses. */
const die = (): void => void process.kill(process.pid, 'SIGKILL');

thread.on('message', (message) => process.send?.(message));
thread.on('error', (error) => (systemCode(error) === 'ERR_WORKER_OUT_OF_MEMORY' ? die() : process.exit(CRASHED)));
process.on('message', (message) => {
  thread.postMessage(message);
  collectAfterMoving(CHUNK_BYTES);
});
process.on('disconnect', die);
// The server may have gone while this module was loading.
if (!process.connected) die();
// A signal to the whole group is for the server, which lets the calls under way end first.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => {});
setInterval(() => process.memoryUsage.rss() > residentMb * 2 ** 20 && die(), WATCH_MS);
