import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { inBatches } from '../../server/store/engine/batches.ts';

test('a read never joins a batch that has started, and a failed batch does not stop the next', async () => {
  const started = [];
  const read = inBatches((items) => new Promise((resolve, reject) => started.push({ items, resolve, reject })));
  const early = Promise.allSettled([read('a'), read('b')]);
  await nextTurn();
  const late = read('a');
  await nextTurn();
  expect(started.map(({ items }) => items)).toEqual([['a', 'b']]);

  started[0].reject('lost');
  expect(await early).toMatchObject([{ reason: 'lost' }, { reason: 'lost' }]);
  await nextTurn();
  started[1].resolve('fresh');
  expect([started[1].items, await late]).toEqual([['a'], 'fresh']);
});

test('behind a batch that hangs, the queue is bounded', async () => {
  const read = inBatches(() => new Promise(() => {}));
  for (let n = 0; n < 5_000; n++) void read(n);
  await expect(read('one more')).rejects.toMatchObject({ code: 'unavailable' });
});
