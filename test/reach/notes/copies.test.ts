import { randomBytes } from 'node:crypto';
import { expect, onTestFinished, test } from 'vitest';
import { openPostgres } from '../../../server/store/engine/postgres.ts';
import { createCopies } from '../../../server/store/notes/copies.ts';
import { createNotebook } from '../../../server/store/notes/notebook.ts';
import { createVault } from '../../../server/vault/seal.ts';
import { createDatabase, MIGRATED } from '../../support/postgres.ts';
import { hasPostgres } from '../../support/reacher.ts';

test.runIf(hasPostgres)('a scope that is larger than the cache is kept in part, and still read whole', async () => {
  const url = await createDatabase(process.env.TEST_POSTGRES_URL, MIGRATED);
  const { db, close } = await openPostgres({ url, poolSize: 2, timeoutMs: 60_000, log: console });
  onTestFinished(close);
  const [vault, shelf] = [createVault(randomBytes(32)), { key: 'team', scope: 'team' }];
  const notebook = createNotebook(db, vault, randomBytes(32))(db);
  for (const title of 'abcde') {
    await notebook.create(shelf, { title, description: '', content: title.repeat(10_000) }, 'ann@example.com');
  }

  const eachCopy = createCopies(db, vault, 25_000);
  for (const _ of ['from the store', 'in part from the cache']) {
    const seen = [];
    await eachCopy({ ...shelf, version: 5 }, ({ text }, isKept) => seen.push({ letter: text.content[0], isKept }));
    expect(seen.map(({ letter }) => letter).sort()).toEqual([...'abcde']);
    expect(seen.filter(({ isKept }) => isKept)).toHaveLength(2);
  }
});
