import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { hasPostgres, OWNER, startReacher } from '../../support/reacher.ts';
import { hasSshd, isRunning, startSshd } from '../../support/sshd.ts';
import { createAlarm } from './alarm.ts';

describe.skipIf(!hasSshd)('jobs', () => {
  let reacher, sshd, owner, alarm;
  let files = 0;
  const scratch = () => join(sshd.home, `file${++files}`);
  const until = (gate) => `until [ -e ${gate} ]; do sleep 0.1; done`;
  const call = (args, member = owner, server = reacher) =>
    server.call(member.token, 'ssh_exec', { hostname: 'web', ...args });

  async function sleeper(args = {}, member = owner, server = reacher) {
    const file = scratch();
    const { job } = await call({ command: `echo $$ > ${file}; exec sleep 100`, wait: 0, ...args }, member, server);
    await expect.poll(() => existsSync(file) && readFileSync(file, 'utf8')).toMatch(/\n/);
    return { job, pid: Number(readFileSync(file, 'utf8')) };
  }

  async function memberWithKey(email) {
    const member = await reacher.member(email);
    sshd.authorize((await reacher.api('GET', `/ssh-keys/${email}`)).publicKey);
    return member;
  }

  beforeAll(async () => {
    alarm = createAlarm();
    [reacher, sshd] = await Promise.all([startReacher(), startSshd({ env: alarm.env })]);
    owner = await reacher.member(OWNER);
    await sshd.register(reacher, 'web', [owner]);
    await reacher.rule('allow', { everyone: true, host: 'web' });
  });
  afterAll(() => Promise.all([reacher.stop(), sshd.stop(), alarm.stop()]));

  test('output is read once and in order, even when a character straddles two reads', async () => {
    const gate = scratch();
    const command = String.raw`printf 'one \344\275'; ${until(gate)}; printf '\240 two'; echo warn >&2; exit 4`;
    const first = await call({ command, wait: 1 });
    expect(first).toMatchObject({ success: true, running: true, job: expect.any(String) });
    const second = await call({ job: first.job, wait: 0 });
    expect(second).toMatchObject({ success: true, running: true });
    writeFileSync(gate, '');
    const last = await call({ job: first.job, hostname: undefined });
    expect(last).toMatchObject({ success: false, exitCode: 4, stderr: 'warn\n', command });
    expect(first.stdout + second.stdout + last.stdout).toBe('one 你 two');
    expect(await call({ job: first.job })).toMatchObject({ exitCode: 4, stdout: '', stderr: '' });
  });

  test('stop and timeout end the process', async () => {
    const [stopped, timed] = [await sleeper(), await sleeper({ timeout: alarm.timeout })];
    await call({ command: alarm.ring });
    expect(await call({ job: stopped.job, stop: true, wait: 0 })).toMatchObject({ success: true, stopped: true });
    expect(await call({ job: timed.job })).toMatchObject({ success: false, timed_out: true });
    expect([stopped.pid, timed.pid].map(isRunning)).toEqual([false, false]);
  });

  test("nobody reads or stops another's job through the tool, but an admin can list and stop it", async () => {
    const member = await memberWithKey('dev@example.com');
    const { job, pid } = await sleeper({}, member);
    expect(await call({ job, stop: true })).toMatchObject({ code: 'not_found' });
    const listed = await reacher.api('GET', `/jobs?member=${member.email}`);
    expect(listed).toMatchObject([{ id: job, host: 'web', status: 'running', command: null }]);
    expect(await reacher.cli(`job stop ${job}`)).toMatchObject({ code: 0 });
    expect(await call({ job }, member)).toMatchObject({ success: false, stopped: true, code: 'job_stopped' });
    expect(isRunning(pid)).toBe(false);
  });

  test('once the host is closed to a member, they can stop their job but not read it', async () => {
    const member = await memberWithKey('moved@example.com');
    const gate = scratch();
    const { job } = await call({ command: `${until(gate)}; echo private; sleep 100`, wait: 0 }, member);
    await reacher.rule('deny', { member: member.email, host: 'web' });
    writeFileSync(gate, '');
    expect(await call({ job, wait: 0 }, member)).toMatchObject({ blocked: true });
    expect(await call({ job, stop: true }, member)).toMatchObject({ stopped: true, stdout: '' });
  });

  test('nor once its login is closed, though the host is open', async () => {
    const member = await memberWithKey('demoted@example.com');
    const { job } = await sleeper({}, member);
    await reacher.rule('deny', { member: member.email, host: 'web', login: sshd.login });
    expect(await call({ job, wait: 0 }, member)).toMatchObject({ blocked: true });
    expect(await call({ job, stop: true }, member)).toMatchObject({ stopped: true });
  });

  test.each([
    ['disabled', 'PATCH', { disabled: true }],
    ['removed', 'DELETE', undefined],
  ])('a job ends when its member is %s', async (name, method, body) => {
    const member = await memberWithKey(`${name}@example.com`);
    const { pid } = await sleeper({}, member);
    await reacher.api(method, `/members/${member.email}`, body);
    await expect.poll(() => isRunning(pid)).toBe(false);
  });

  test('a job outlasts a pause, unless the pause stops jobs', async () => {
    const { job, pid } = await sleeper();
    try {
      await reacher.cli('pause');
      expect(await reacher.api('GET', '/jobs')).toContainEqual(expect.objectContaining({ id: job, status: 'running' }));
      await reacher.cli('pause --stop-jobs');
      await expect.poll(() => isRunning(pid)).toBe(false);
    } finally {
      await reacher.cli('resume');
    }
  });

  test('a pause that stops jobs also stops a command that becomes a job after it', async () => {
    const [file, leave] = [scratch(), new AbortController()];
    const params = { name: 'ssh_exec', arguments: { hostname: 'web', command: `echo $$ > ${file}; exec sleep 100` } };
    const request = reacher.rpc(owner.token, 'tools/call', params, { signal: leave.signal });
    await expect.poll(() => existsSync(file) && readFileSync(file, 'utf8')).toMatch(/\n/);
    try {
      expect(await reacher.api('POST', '/pause', { stopJobs: true })).toMatchObject({ paused: true });
      leave.abort();
      await expect(request).rejects.toThrow();
      await expect.poll(() => isRunning(Number(readFileSync(file, 'utf8')))).toBe(false);
    } finally {
      await reacher.cli('resume');
    }
  });

  test('a command whose client left goes on as a job, with its output', async () => {
    const member = await memberWithKey('left@example.com');
    const [started, gate, leave] = [scratch(), scratch(), new AbortController()];
    const args = { hostname: 'web', command: `echo early; touch ${started}; ${until(gate)}` };
    const request = reacher.rpc(
      member.token,
      'tools/call',
      { name: 'ssh_exec', arguments: args },
      { signal: leave.signal },
    );
    await expect.poll(() => existsSync(started)).toBe(true);
    leave.abort();
    await expect(request).rejects.toThrow();
    const listed = () => reacher.api('GET', `/jobs?member=${member.email}`);
    await expect.poll(listed).toHaveLength(1);
    writeFileSync(gate, '');
    expect(await call({ job: (await listed())[0].id }, member)).toMatchObject({ success: true, stdout: 'early\n' });
  });

  test('the embedded store holds jobs too', async ({ onTestFinished }) => {
    const embedded = await startReacher({ store: 'embedded' });
    onTestFinished(embedded.stop);
    const member = await embedded.member(OWNER);
    await sshd.register(embedded, 'web', [member]);
    await embedded.rule('allow', { everyone: true, host: 'web' });
    const gate = scratch();
    const { job } = await call({ command: `${until(gate)}; echo late`, wait: 0 }, member, embedded);
    writeFileSync(gate, '');
    expect(await call({ job }, member, embedded)).toMatchObject({ success: true, exitCode: 0, stdout: 'late\n' });
  });

  describe.skipIf(!hasPostgres)('in Postgres', () => {
    test('output and command are sealed, and unread output is capped to its head and tail', async () => {
      const gate = scratch();
      const floods = 'yes plain | head -c 9000000; sleep 1.5; yes plain | head -c 9000000';
      const { job } = await call({ command: `${until(gate)}; echo first; ${floods}; echo last`, wait: 0 });
      writeFileSync(gate, '');
      const row = () => reacher.sql('select ending, sealed_command from jobs where id = $1', [job]);
      await expect.poll(row).toMatchObject([{ ending: { exitCode: 0 } }]);
      const pieces = await reacher.sql('select sealed from job_output where job_id = $1', [job]);
      const stored = Buffer.concat([...pieces.map(({ sealed }) => sealed), (await row())[0].sealed_command]);
      expect(stored.length).toBeGreaterThan(2_000_000);
      expect(stored.length).toBeLessThan(2_500_000);
      expect(stored.includes('plain')).toBe(false);
      expect((await call({ job })).stdout).toMatch(/^first\nplain\n.*plain\nlast\n$/s);
    });

    test("a member's oldest ended jobs make way for new ones, and nobody else's do", async () => {
      const member = await memberWithKey('busy@example.com');
      const [running, stopped, others] = [await sleeper({}, member), await sleeper({}, member), await sleeper()];
      await Promise.all([call({ job: stopped.job, stop: true }, member), call({ job: others.job, stop: true })]);
      await reacher.sql(
        `insert into jobs select (jsonb_populate_record(j, jsonb_build_object('id', 'copy' || n, 'seen_at', now()))).*
         from jobs j, generate_series(1, 500) n where j.id = $1`,
        [stopped.job],
      );
      const gate = scratch();
      await call({ command: until(gate), wait: 0 }, member);
      writeFileSync(gate, '');
      expect(await call({ job: stopped.job }, member)).toMatchObject({ code: 'not_found' });
      expect(await call({ job: running.job, stop: true }, member)).toMatchObject({ stopped: true });
      expect(await call({ job: others.job })).toMatchObject({ stopped: true });
      await reacher.sql(`delete from jobs where id like 'copy%'`);
    });

    test('a job outlives a store that refuses its output for a while, and loses none', async () => {
      const gate = scratch();
      const { job } = await call({ command: `${until(gate)}; echo kept`, wait: 0 });
      await reacher.sql('alter table job_output add constraint broken check (false) not valid');
      writeFileSync(gate, '');
      await expect.poll(reacher.output).toContain('a job could not be written');
      await reacher.sql('alter table job_output drop constraint broken');
      expect(await call({ job })).toMatchObject({ success: true, stdout: 'kept\n' });
    });
  });
});
