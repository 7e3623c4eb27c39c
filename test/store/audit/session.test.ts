import { expect, onTestFinished, test } from 'vitest';
import { hasPostgres } from '../../support/reacher.ts';
import { openStore } from './log.ts';

test.runIf(hasPostgres)('searches run in sessions that do not compile their statements', async () => {
  const store = await openStore();
  onTestFinished(store.close);
  expect((await store.db.execute('show jit')).rows).toEqual([{ jit: 'off' }]);
});
