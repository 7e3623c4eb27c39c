import { afterAll, expect, onTestFinished, test } from 'vitest';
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
