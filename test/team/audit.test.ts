import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { redactField } from '../../server/calls/redact.ts';
import { countCalls, exportAudit, listAudit, showAudit } from '../../server/team/audit/audit.ts';
import { verifyAudit } from '../../server/team/audit/chain.ts';
import { createTeam } from '../../server/team/team.ts';
import { DAY, openStore, tamper, writerBeside } from '../store/audit/log.ts';
import { startUpstream } from '../support/loopback.ts';
import { hasPostgres, OWNER, STORES, startReacher } from '../support/reacher.ts';

async function start(options) {
  const reacher = await startReacher(options);
  onTestFinished(() => reacher.stop());
  return reacher;
}

test.each(STORES)('on %s, real calls are found, counted and verified, without their responses', async (store) => {
  const api = await startUpstream(({ url }, response) =>
    response.writeHead(url === '/gone' ? 404 : 200).end('a-reply'),
  );
  onTestFinished(() => api.stop());
  const reacher = await start({ store, env: { PROXY_ALLOWED_DOMAINS: api.origin } });
  const owner = await reacher.member(OWNER);
  await Promise.all(['/a', '/b', '/gone'].map((path) => owner.call('fetch_external', { url: api.origin + path })));

  for (const filter of ['outcome=failed', 'text=gone&since=1h', 'target=127.0.0.1&outcome=failed']) {
    expect(await reacher.api('GET', `/audit?${filter}`)).toMatchObject([{ member: OWNER, detail: { status: 404 } }]);
  }
  const counts = await reacher.api('GET', '/audit/counts');
  expect(counts.reduce((sum, { outcomes }) => sum + outcomes.ok, 0)).toBe(2);
  expect(JSON.stringify(await reacher.api('GET', '/audit'))).not.toContain('a-reply');
  const checkpoint = await reacher.api('GET', '/audit/checkpoint');
  expect(await reacher.api('POST', '/audit/verify', { checkpoint })).toMatchObject({ ok: true, chains: 2 });
});

describe.skipIf(!hasPostgres)('on Postgres', () => {
  test('reacher audit verify exits 1 on a tail cut since a checkpoint', async () => {
    const reacher = await start();
    await reacher.api('POST', '/groups', { name: 'ops' });
    writeFileSync(join(reacher.dir, 'saved.json'), (await reacher.cli('audit checkpoint')).stdout);
    const verify = () => reacher.cli('audit verify --checkpoint saved.json');
    expect(await verify()).toMatchObject({ code: 0, stdout: expect.stringContaining('intact') });
    await tamper(reacher.env.DATABASE_URL, `delete from audit where target = 'ops'`);
    expect(await verify()).toMatchObject({ code: 1, stdout: expect.stringContaining('tail was cut') });
  });

  test('a member gets only their own rows, counts and export', async () => {
    const reacher = await start();
    for (const email of [OWNER, 'ana@example.com']) await (await reacher.member(email)).call('fetch_external', {});
    const member = (await reacher.api('GET', '/members')).find(({ email }) => email !== OWNER);
    const [store, audit] = [await openStore(reacher.env.DATABASE_URL), await writerBeside(reacher)];
    onTestFinished(() => Promise.all([store.close(), audit.close()]));
    const run = (operation, input) =>
      createTeam({ db: store.db, audit, secretsOf: () => ({ scrub: String }), hide: redactField }).run(
        { via: 'console', member },
        operation,
        input,
      );

    expect(await run(listAudit, { text: 'fetch_external' })).toMatchObject([{ member: member.email }]);
    expect((await run(countCalls)).reduce((sum, { total }) => sum + total, 0)).toBe(1);
    expect(await (await run(exportAudit, { kind: 'call' })).json()).toMatchObject({ member: member.email });
    const [{ id }] = await reacher.api('GET', `/audit?member=${OWNER}&kind=call`);
    await expect(run(showAudit, { id })).rejects.toMatchObject({ code: 'not_found' });
    for (const operation of [listAudit, countCalls, exportAudit]) {
      await expect(run(operation, { member: OWNER })).rejects.toMatchObject({ code: 'forbidden' });
    }
    await expect(run(verifyAudit)).rejects.toMatchObject({ code: 'forbidden' });
  });

  test('REACHER_AUDIT_RETENTION_DAYS removes older rows, and the log still verifies', async () => {
    const first = await start();
    const writer = await writerBeside(first);
    onTestFinished(() => Promise.all([vi.useRealTimers(), writer.close()]));
    const now = Date.now();
    vi.useFakeTimers({ toFake: ['Date'] });
    for (const age of [40, 32, 29]) {
      vi.setSystemTime(now - age * DAY);
      await writer.append({ kind: 'call', action: 'aged', target: String(age), outcome: 'ok' });
    }
    vi.useRealTimers();
    const second = await start({ env: { ...first.env, REACHER_AUDIT_RETENTION_DAYS: '30' } });
    await expect.poll(() => second.api('GET', '/audit?action=aged')).toMatchObject([{ target: '29' }]);
    expect(await first.api('POST', '/audit/verify')).toMatchObject({ ok: true });
  });
});
