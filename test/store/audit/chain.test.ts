import { randomBytes } from 'node:crypto';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { appendToTeamChain } from '../../../server/store/audit/chain.ts';
import { pruneAudit } from '../../../server/store/audit/prune.ts';
import { verifyChains } from '../../../server/store/audit/verify.ts';
import { allHeads } from '../../../server/store/audit/walk.ts';
import { createAuditWriter } from '../../../server/store/audit/writer.ts';
import { hasPostgres } from '../../support/reacher.ts';
import { openStore } from './log.ts';

const key = randomBytes(32);
const OWN = `chain <> 'team'`;
/** The tests' cutoff. Openings are written now, which is before it. */
const CUTOFF = new Date(Date.now() + 3_600_000);
const KEPT = new Date(CUTOFF.getTime() + 1);
let store, writer;

const append = (to, count, at = undefined) =>
  Promise.all(
    Array.from({ length: count }, (_, n) => to.append({ at, kind: 'call', action: `tool${n}`, outcome: 'ok' })),
  );
const problems = async (checkpoint) => (await verifyChains(store.db, key, checkpoint)).breaks.map((it) => it.problem);
const sql = (text) =>
  store.db.execute(text).then(
    ({ rows }) => rows,
    ({ cause }) => Promise.reject(cause),
  );
/** Runs SQL as someone who owns the database, past its triggers. */
const tamper = (text) => sql(`set local session_replication_role = replica; ${text}`);
const prune = (batchRows) => pruneAudit(store.db, key, CUTOFF, batchRows);

describe.skipIf(!hasPostgres)('the chain', () => {
  beforeAll(async () => {
    store = await openStore();
  });
  beforeEach(async () => {
    await tamper('delete from audit');
    writer = createAuditWriter(store.db, key);
    await append(writer, 5);
    await append(writer, 4, KEPT);
  });
  afterAll(() => store.close());

  test('the database refuses every change but an insert', async () => {
    for (const change of [`update audit set member = 'x'`, 'delete from audit where seq = 3', 'truncate audit']) {
      await expect(sql(change)).rejects.toThrow('insert-only');
    }
    expect(await verifyChains(store.db, key)).toEqual({ ok: true, rows: 11, chains: 2, breaks: [] });
  });

  test('an edit of any column is found', async () => {
    const columns = await sql(
      `select column_name, data_type from information_schema.columns where table_name = 'audit'`,
    );
    await sql('create table saved as select * from audit');
    for (const { column_name: name, data_type: type } of columns) {
      const value = { text: `'x'`, bigint: '77', integer: '77' }[type] ?? `at + interval '1 ms'`;
      await tamper(`update audit set ${name} = ${value} where ${OWN} and seq = 3`);
      expect(await problems(), name).not.toEqual([]);
      await tamper('delete from audit; insert into audit select * from saved');
    }
    expect(await problems()).toEqual([]);
  });

  test.each([
    [`delete from audit where ${OWN} and seq in (3, 4)`, 'The 2 rows before this one were removed'],
    [`delete from audit where ${OWN} and seq = 1`, 'The row before this one was removed'],
    [`delete from audit where ${OWN}`, 'This whole chain was removed'],
    [`delete from audit where chain = 'team'`, 'This whole chain was removed'],
    [`update audit set id = -id where ${OWN} and seq = 4`, 'This row was reordered'],
    [
      `update audit set seq = -seq where ${OWN} and seq in (3, 4); update audit set seq = 7 + seq where seq < 0`,
      'This row was edited, moved or forged',
    ],
    [
      `insert into audit (chain, seq, at, kind, action, hash) values ('team', 0, now(), 'call', 'x', 'x')`,
      'This row was added: its place is taken, or was pruned',
    ],
  ])('finds: %s', async (change, problem) => {
    await tamper(change);
    expect(await problems()).toContain(problem);
  });

  test('a cut tail shows against a checkpoint, also once the chain has grown again', async () => {
    const checkpoint = await allHeads(store.db);
    await tamper(`delete from audit where ${OWN} and seq > 8`);
    expect([await problems(), await problems(checkpoint)]).toEqual([
      [],
      [expect.stringMatching(/tail was cut.* 2 more/)],
    ]);

    await appendToTeamChain(store.db, key, { kind: 'admin', action: 'rule.add' });
    const later = await allHeads(store.db);
    await tamper(`delete from audit where action = 'rule.add'`);
    await appendToTeamChain(store.db, key, { kind: 'admin', action: 'rule.remove' });
    expect(await problems(later)).toEqual(['This is not the row in the checkpoint']);
  });

  test('stays whole while replicas start, write and prune', async () => {
    await append(writer, 1_200, KEPT);
    let busy = true;
    const replica = async () => {
      const own = createAuditWriter(store.db, key);
      for (let round = 0; round < 10; round++) await append(round % 5 ? own : createAuditWriter(store.db, key), 10);
    };
    const work = Promise.all([replica(), replica(), prune(), prune()]).finally(() => {
      busy = false;
    });
    do expect(await problems()).toEqual([]);
    while (busy);
    await work;
    expect(await problems()).toEqual([]);
  });

  test('text that no index or column could hold costs no batch', async () => {
    const text = `\0\ud800${randomBytes(6_000).toString('utf16le')}`;
    const fields = { action: text, member: text, client: text, target: text, rule: text, callId: text };
    await Promise.all([writer.append({ kind: 'call', ...fields, detail: { text } }), append(writer, 2)]);
    expect(await verifyChains(store.db, key)).toMatchObject({ ok: true, rows: 14 });
  });

  test('pruning in batches leaves the newer rows, which verify, also against an older checkpoint', async () => {
    const checkpoint = await allHeads(store.db);
    expect((await prune(4)).rows).toBe(4);
    expect(await problems(checkpoint)).toEqual([]);
    await prune();
    const left = await sql(`select seq::int from audit where ${OWN} order by seq`);
    expect(left.map(({ seq }) => seq)).toEqual([7, 8, 9, 10]);
    expect(await problems(checkpoint)).toEqual([]);
  });

  test('after pruning, the first row that is left and the chain itself still cannot go', async () => {
    await prune();
    await expect(sql(`delete from audit where ${OWN} and seq = 7`)).rejects.toThrow('insert-only');
    await tamper(`delete from audit where ${OWN} and seq = 7`);
    expect(await problems()).toEqual(['The row before this one was removed']);
  });

  test('a replica whose rows were all pruned goes on, also after a failed write', async () => {
    const idle = createAuditWriter(store.db, key);
    await append(idle, 2);
    await prune();
    await append(idle, 1);
    await prune();
    await expect(idle.append({ kind: 'call', action: 'x', durationMs: 2 ** 40 })).rejects.toThrow();
    await append(idle, 1);
    expect(await problems()).toEqual([]);
  });

  test('a pruning that was written without the key is found, and is never built upon', async () => {
    const [{ chain, hash }] = await sql(`select chain, hash from audit where ${OWN} and seq = 8`);
    const detail = { floors: { [chain]: { seq: 8, hash } } };
    await appendToTeamChain(store.db, randomBytes(32), { kind: 'chain', action: 'audit.prune', detail });
    await sql(`delete from audit where ${OWN} and seq <= 8`);
    expect(await prune()).toEqual({ rows: 0, broken: ['team'] });
    expect(await problems()).toEqual([
      'This row was edited, moved or forged',
      'The 8 rows before this one were removed',
    ]);
  });

  test('backdating a row does not get it pruned', async () => {
    await tamper(`update audit set at = '2001-01-01' where ${OWN} and seq = 7`);
    expect((await prune()).broken).toHaveLength(1);
    expect(await problems()).toEqual(['This row was edited, moved or forged']);
  });
});
