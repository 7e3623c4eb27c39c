import { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { expect, test } from 'vitest';
import { pace } from '../../../server/reach/ssh/pace.ts';

test.each([
  [15, 0],
  [20, 5],
])('a stream of %i MiB rests %i times, and loses nothing', async (mebibytes, expected) => {
  const stream = Readable.from(Array(mebibytes * 4).fill(Buffer.alloc(2 ** 18)));
  let [rests, size] = [0, 0];
  stream.on('pause', () => rests++);
  stream.on('data', ({ length }) => {
    size += length;
  });
  pace(stream);
  await finished(stream);
  expect([rests, size]).toEqual([expected, mebibytes * 2 ** 20]);
});
