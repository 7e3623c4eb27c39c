import { randomBytes, randomUUID } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { LOST } from '../../../server/core/job.ts';
import { followSpool } from '../../../server/reach/ssh/spool/execution.ts';
import { migrate } from '../../../server/store/engine/migrate.ts';
import { openPostgres } from '../../../server/store/engine/postgres.ts';
import { createJobStore } from '../../../server/store/jobs.ts';
import { createVault } from '../../../server/vault/seal.ts';
import { createDatabase, sql } from '../../support/postgres.ts';
import { hasPostgres } from '../../support/reacher.ts';

const SPOOL = { directory: '/tmp/spool', deadline: 0 };
const EXITED = { status: 'exited', exitCode: 7 };

test('a host that never reports an end is given up on, an hour after the timeout', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => vi.useRealTimers());
  const keeping = { keptBytes: 100, share: () => ({ resize: () => true }) };
  const never = () => new Promise(() => {});
  const execution = followSpool({ ...SPOOL, keeping, logIn: never }, { collected: { stdout: 0, stderr: 0 } });
  void execution.look();
  vi.advanceTimersByTime(3_599_000);
  expect(execution.ending).toBeUndefined();
  vi.advanceTimersByTime(1_000);
  expect(execution.ending).toEqual(LOST);
  await execution.close('remove');
});

describe.runIf(hasPostgres)('a job that one replica has taken over from another', () => {
  let url, store, stalled, taker, memberId;
  beforeAll(async () => {
    url = await createDatabase(process.env.TEST_POSTGRES_URL);
    store = await openPostgres({ url, poolSize: 2, timeoutMs: 60_000, log: console });
    await migrate(store.db);
    const vault = createVault(randomBytes(32));
    [stalled, taker] = [createJobStore(store.db, vault, {}), createJobStore(store.db, vault, {})];
    [{ id: memberId }] = await sql(url, `insert into members (email, role) values ('a@b.c', 'member') returning id`);
  });
  afterAll(() => store.close());

  async function taken(id) {
    const where = { hostname: 'web', user: 'app', shell: 'posix' };
    const job = { ...where, id, memberId, callId: randomUUID(), command: 'work', spool: SPOOL };
    await stalled.create(job, []);
    await sql(url, `update jobs set seen_at = now() - interval '1 minute' where id = $1`, [id]);
    expect(await taker.claim(id)).toEqual({ stdout: 0, stderr: 0 });
    return job;
  }

  test('is ended by its new holder alone, which has its last output', async () => {
    const job = await taken('job_1');
    expect(await stalled.end(job, EXITED)).toBe(false);
    expect((await taker.find(job.id, memberId)).ending).toBeUndefined();
    expect(await taker.end(job, EXITED)).toBe(true);
    await stalled.end(job, LOST);
    expect((await taker.find(job.id, memberId)).ending).toEqual(EXITED);
  });

  test('is not forgotten by the first, which would have the new holder kill the next command in its spool', async () => {
    const job = await taken('job_2');
    expect(await stalled.discard(job.id)).toBe(false);
    expect(await taker.beat(job.id, { away: false })).toBe('run');
  });
});
