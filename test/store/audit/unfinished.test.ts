import { randomBytes } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { searchAudit } from '../../../server/store/audit/search.ts';
import { listUnfinished } from '../../../server/store/audit/unfinished.ts';
import { createAuditWriter } from '../../../server/store/audit/writer.ts';
import { sql } from '../../support/postgres.ts';
import { hasPostgres } from '../../support/reacher.ts';
import { DAY, openStore } from './log.ts';

const at = new Date(Date.now() - DAY);
let store, writer;

const begin = (callId, more) => writer.append({ at, kind: 'call', action: 'tool', callId, ...more });
const finish = (callId) => writer.append({ at, kind: 'outcome', action: 'tool', callId, outcome: 'ok' });
const found = async (filter) =>
  (await searchAudit(store.db, { outcome: 'unknown', ...filter }, 50)).map(({ row }) => row.callId).join('');

describe.skipIf(!hasPostgres)('calls without an outcome', () => {
  beforeAll(async () => {
    store = await openStore();
    writer = createAuditWriter(store.db, randomBytes(32));
  });
  afterAll(() => store.close());

  test('are found once each, however far the list has got', async () => {
    for (const id of 'abcdefg') await begin(id, { member: id < 'd' ? 'ana' : 'bo' });
    for (const id of 'bdg') await finish(id);
    await begin('h', { at: new Date() });
    do expect([await found(), await found({ member: 'ana' })]).toEqual(['hfeca', 'ca']);
    while (await listUnfinished(store.db, 3));
    expect(await sql(store.url, 'select from audit_unfinished')).toHaveLength(5);
  });

  test('leave the search at once when it comes late, and then the list', async () => {
    await finish('e');
    expect(await found()).toBe('hfca');
    await listUnfinished(store.db);
    expect(await found()).toBe('hfca');
    expect(await sql(store.url, 'select from audit_unfinished')).toHaveLength(5);
  });

  test('a flush waits for the rows before it, and not for those that keep coming', async () => {
    let flushed = false;
    let written = 0;
    async function keepWriting() {
      for (; !flushed && written < 200; written++) await finish('steady');
    }
    const load = [keepWriting(), keepWriting()];
    await writer.flush();
    flushed = true;
    await Promise.all(load);
    expect(written).toBeLessThan(10);
  });
});
