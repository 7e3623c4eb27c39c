import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { OWNER, STORES, startReacher } from '../support/reacher.ts';
import { startScriptedSsh } from '../support/scripted-ssh.ts';
import { hasSshd, startSshd } from '../support/sshd.ts';
import { createVisitor } from '../support/visitor.ts';

describe.skipIf(!hasSshd).each(STORES)('on %s, one call is one entry with its true end', (store) => {
  let reacher, sshd, owner, visitor;
  const ssh = (args) => owner.call('ssh_exec', { hostname: 'web', ...args });
  const find = (filter) => reacher.api('GET', `/audit?kind=call&${filter}`);
  const page = async (path) => (await visitor.go(path)).html;
  const until = (gate) => `until [ -e ~/${gate} ]; do sleep 0.1; done`;
  const open = (gate) => writeFileSync(join(sshd.home, gate), '');

  async function counts() {
    const days = await reacher.api('GET', '/audit/counts');
    const totals = {};
    for (const [name, rows] of days.flatMap(({ outcomes }) => Object.entries(outcomes))) {
      if (rows > 0) totals[name] = (totals[name] ?? 0) + rows;
    }
    return totals;
  }

  beforeAll(async () => {
    [reacher, sshd] = await Promise.all([
      startReacher({ store, env: { REACHER_APPROVAL_WAIT_SECONDS: '0' } }),
      startSshd(),
    ]);
    owner = await reacher.member(OWNER);
    await sshd.register(reacher, 'web', [owner]);
    await sshd.register(reacher, 'web-2');
    await sshd.register(reacher, 'down', [], { port: 9 });
    await reacher.rule('allow', { member: OWNER, host: '*' });
    visitor = createVisitor(reacher.url);
    await visitor.join(reacher.ownerLink);
  });
  afterAll(() => Promise.all([reacher.stop(), sshd.stop()]));

  test('a job that fails is one failed call, in the list, the filters, the row, the export and the chart', async () => {
    const { job } = await ssh({ command: `${until('first')}; exit 7`, wait: 0 });
    expect(await find('outcome=running')).toMatchObject([{ outcome: 'running', detail: { job } }]);
    expect([await counts(), await find('outcome=unknown'), await find('outcome=ok')]).toEqual([{ running: 1 }, [], []]);

    open('first');
    await expect.poll(() => find('')).toMatchObject([{ outcome: 'failed', target: 'web', detail: { exitCode: 7 } }]);
    const [row] = await find('outcome=failed');
    await expect.poll(counts).toEqual({ failed: 1 });
    expect(await page(`/audit/${row.id}`)).toContain('exit code 7');
    expect((await reacher.cli('audit export --kind call --format csv')).stdout).toMatch(/"failed".*exitCode"":7/);

    await ssh({ job, hostname: undefined });
    expect((await find('host=web'))[0]).toMatchObject({ outcome: 'ok', detail: { job, started_in: row.callId } });
    expect(await counts()).toEqual({ failed: 1, ok: 1 });
  });

  test.each([
    ['at once', 'true', 30],
    ['as jobs', until('second'), 0],
  ])('each host of a fan-out has its own outcome, when they end %s', async (_, command, wait) => {
    await ssh({ hostname: 'web-2, down', command, wait });
    open('second');
    const hosts = [
      { host: 'web-2', outcome: 'ok', exitCode: 0 },
      { host: 'down', outcome: 'failed', code: 'connection_refused' },
    ];
    await expect.poll(() => find('limit=1')).toMatchObject([{ outcome: 'failed', detail: { hosts } }]);
    const [{ id }] = await find('limit=1');
    const finds = async (filter) => (await find(filter)).some((row) => row.id === id);
    const filters = ['host=WEB-2&outcome=ok', 'host=down&outcome=failed', 'host=web-2&outcome=failed', 'host=web'];
    expect(await Promise.all(filters.map(finds))).toEqual([true, true, false, false]);
    expect(await page('/audit')).toContain('on 1 of 2 hosts: down');
  });

  test('a lost command is unknown, and a stop that was not confirmed says so', async ({ onTestFinished }) => {
    const appliance = await startScriptedSsh();
    onTestFinished(appliance.stop);
    await reacher.api('POST', '/hosts', { name: 'switch', address: '127.0.0.1', port: appliance.port, login: 'ops' });
    appliance.exec = (accept, reject) => (appliance.commands.at(-1) === 'ping' ? accept().resume() : reject());

    await ssh({ hostname: 'switch', command: 'ping', wait: 0 });
    appliance.cut();
    await expect.poll(() => find('outcome=unknown')).toMatchObject([{ detail: { code: 'connection_lost' } }]);

    await ssh({ job: (await ssh({ hostname: 'switch', command: 'ping', wait: 0 })).job, stop: true });
    await expect
      .poll(() => find('limit=2'))
      .toMatchObject([
        { target: 'switch', outcome: 'unknown', detail: { unconfirmed: true } },
        { outcome: 'failed', detail: { code: 'job_stopped', unconfirmed: true } },
      ]);
    expect(await page('/jobs')).toContain('Not confirmed');
  });

  test('a call that asked shows the decision and who made it, also when it was repeated', async () => {
    await reacher.rule('ask', { member: OWNER, host: 'web', command: 'uptime' });
    const asked = await ssh({ command: 'uptime' });
    await ssh({ command: 'uptime' });
    expect(await find('outcome=pending')).toHaveLength(2);
    await visitor.approve(asked);
    expect(await find('outcome=pending')).toEqual([]);
    expect(await find('outcome=approved')).toMatchObject(
      Array(2).fill({ outcome: 'approved', detail: { decided_by: OWNER } }),
    );
    expect(await counts()).toMatchObject({ approved: 2 });
    expect(await reacher.api('POST', '/audit/verify')).toMatchObject({ ok: true });
  });

  test('a call whose approval nobody decided in time reads as expired', async ({ skip }) => {
    skip(!reacher.env.DATABASE_URL, 'Only Postgres lets a test move an expiry');
    await reacher.rule('ask', { member: OWNER, host: 'web', command: 'whoami' });
    await ssh({ command: 'whoami' });
    expect(await find('outcome=expired')).toEqual([]);
    await reacher.sql('update approvals set expires_at = now()');
    expect(await find('outcome=pending')).toEqual([]);
    expect(await find('outcome=expired')).toMatchObject([
      { outcome: 'expired', detail: { input: { command: 'whoami' } } },
    ]);
    expect(await counts()).toMatchObject({ expired: 1 });
  });

  test('the page says which period it searched', async () => {
    const text = await page('/audit?during=2026-03-14+08:00-09:00&timeZone=Europe/Berlin');
    expect(text).toMatch(/From <time[^>]*>2026-03-14 07:00:00 UTC<\/time> to <time[^>]*>2026-03-14 08:00:00 UTC/);
  });
});
