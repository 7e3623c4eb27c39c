import { afterAll, expect, test } from 'vitest';
// A thread runs built JavaScript.
import { createWorkers } from '../../../dist/calls/shape/workers.js';

const workers = createWorkers();
const compact = (member, text = '[ 1 ]') => workers.run('compact', [text], member, new AbortController().signal);
afterAll(workers.close);

test('a job that is out of time is ended, and the next one runs', async () => {
  const controller = new AbortController();
  const job = workers.run('markdown', '<p>word</p>'.repeat(200_000), 'ada', controller.signal);
  controller.abort();
  await expect(job).rejects.toMatchObject({ code: 'timeout' });
  expect(await compact('ada')).toBe('[1]');
});

test('a refusal keeps its code across threads', async () => {
  await expect(compact('ada', '['.repeat(999))).rejects.toMatchObject({
    name: 'ReacherError',
    code: 'too_large',
  });
});

test("one member's queue is bounded, and holds nobody else up", async () => {
  const controller = new AbortController();
  const running = workers.run('markdown', '<p>word</p>'.repeat(2_000_000), 'ada', controller.signal);
  const queued = Array.from({ length: 32 }, () => compact('ada'));
  await expect(compact('ada')).rejects.toMatchObject({ code: 'busy' });
  expect(await Promise.race([compact('grace', '[ 2 ]'), ...queued])).toBe('[2]');
  controller.abort();
  await expect(running).rejects.toMatchObject({ code: 'timeout' });
  expect(await Promise.all(queued)).toEqual(Array(32).fill('[1]'));
});
