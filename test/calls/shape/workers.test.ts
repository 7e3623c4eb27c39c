import { fork } from 'node:child_process';
import { once } from 'node:events';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
// A worker runs built JavaScript.
import { createBudget } from '../../../dist/calls/budget.js';
import { startWorker } from '../../../dist/calls/shape/workers/worker.js';
import { createWorkers } from '../../../dist/calls/shape/workers.js';
import { inflatingPdf } from './formats.ts';

const workers = createWorkers(createBudget());
const outside = { scrubJson: async (text) => ({ text, isJson: true }), redacted: async () => 0 };
afterAll(workers.close);

function shape(text, { member = 'ada', signal = new AbortController().signal, isLight = true, ...answers } = {}) {
  const payload = { kind: 'json', charset: 'utf-8', parts: [Buffer.from(text)] };
  const input = { fresh: { success: true, streams: [] }, fields: {}, origin: { payload } };
  const turn = { member, signal, isLight, outside: () => ({ ...outside, ...answers }) };
  return workers.run({ input, lens: {}, maxChars: 500, from: [] }, turn).then((done) => JSON.parse(done.text).body);
}

test('a large task holds up no small one, and is ended when it is out of time', async () => {
  // On a slow machine the small task would otherwise pass its time limit, and move behind the large one.
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  const controller = new AbortController();
  const stuck = shape('[1]', { isLight: false, signal: controller.signal, redacted: () => new Promise(() => {}) });
  const next = shape('[ 2 ]', { isLight: false });
  expect(await shape('[ 3 ]', { member: 'grace' })).toEqual([3]);
  controller.abort();
  await expect(stuck).rejects.toMatchObject({ code: 'timeout' });
  expect(await next).toEqual([2]);
});

test('a worker that outgrows its memory is ended, whatever holds it', async () => {
  const payload = { kind: 'bytes', charset: 'utf-8', parts: [inflatingPdf()] };
  const input = { fresh: { success: true, streams: [] }, fields: {}, origin: { payload } };
  const worker = startWorker({ heapMb: 80, residentMb: 160 });
  onTestFinished(worker.stop);
  const task = { input, lens: { format: 'markdown' }, maxChars: 500, from: [] };
  expect([await worker.run(task, outside), worker.isAlive()]).toEqual([undefined, false]);
});

test('a refusal keeps its code across processes', async () => {
  await expect(shape('['.repeat(999))).rejects.toMatchObject({ name: 'ReacherError', code: 'too_large' });
});

test('a task is not left waiting on a worker that has just ended', async () => {
  const worker = startWorker({ heapMb: 80, residentMb: 160 });
  await worker.stop();
  expect(await worker.run({ input: { blocks: 0 } }, outside)).toBeUndefined();
});

test('a worker ends if the server has gone before it was ready', async () => {
  const program = new URL('../../../dist/calls/shape/workers/process.js', import.meta.url);
  const child = fork(program, ['80', '1000'], { execArgv: [] });
  onTestFinished(() => void child.kill('SIGKILL'));
  child.disconnect();
  expect(await once(child, 'exit')).toEqual([null, 'SIGKILL']);
});
