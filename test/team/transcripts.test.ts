import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { hasPostgres, OWNER, startReacher } from '../support/reacher.ts';
import { hasSshd, startSshd } from '../support/sshd.ts';
import { createVisitor } from '../support/visitor.ts';

const SECRET = 'plainly-a-stored-credential';

describe.skipIf(!hasSshd || !hasPostgres)("a command's output in the console", () => {
  let reacher, sshd, ana, asAna, asBob, asOwner;
  const ssh = (args) => ana.call('ssh_exec', { hostname: 'web', ...args });
  const lastRow = async () => (await reacher.api('GET', '/audit?kind=call&limit=1'))[0];
  const transcriptOf = ({ id }) => reacher.api('GET', `/audit/rows/${id}/transcript`);

  async function signedIn(link) {
    const visitor = createVisitor(reacher.url);
    await visitor.join(link);
    return visitor;
  }

  beforeAll(async () => {
    [reacher, sshd] = await Promise.all([startReacher(), startSshd()]);
    ana = await reacher.member('ana@example.com');
    const links = [ana.link, (await reacher.member('bob@example.com')).link, reacher.ownerLink];
    [asAna, asBob, asOwner] = await Promise.all(links.map(signedIn));
    await sshd.register(reacher, 'web', [ana]);
    await reacher.rule('allow', { everyone: true, host: 'web' });
    await reacher.api('POST', '/connections', { name: 'api', origin: 'http://127.0.0.1:9' });
    await reacher.cli('credential set api --shared', { input: SECRET });
    writeFileSync(join(sshd.home, 'secret'), `${SECRET}\n`);
  });
  afterAll(() => Promise.all([reacher.stop(), sshd.stop()]));

  test('its member watches a job, scrubbed, and their client still gets every line', async () => {
    const { job } = await ssh({ command: 'echo "<b>one"; cat ~/secret; sleep 100', wait: 0 });
    await expect.poll(async () => (await asAna.go(`/jobs/${job}`)).html).toContain('&lt;b&gt;one\n[REDACTED]');
    expect(await ssh({ job, wait: 0 })).toMatchObject({ stdout: '<b>one\n[REDACTED]\n' });
    const page = await asAna.go(`/jobs/${job}`);
    expect([page.headers.get('refresh'), page.html]).toEqual(['3', expect.stringContaining('one\n[REDACTED]')]);
    for (const other of [asBob, asOwner]) expect((await other.go(`/jobs/${job}`)).status).toBe(404);
    await ssh({ job, stop: true });
    expect((await asAna.go(`/jobs/${job}`)).headers.has('refresh')).toBe(false);
  });

  test('by default nothing is kept, and nobody is told that it is', async () => {
    await ssh({ command: 'echo hi' });
    await expect(transcriptOf(await lastRow())).rejects.toThrow('has no transcript');
    expect(await reacher.sql('select from transcripts')).toEqual([]);
    expect((await asAna.go('/')).html).not.toContain('This team keeps');
  });

  describe('with the switch on', () => {
    beforeAll(() => reacher.cli('team --keep-output-days 30d'));

    test('members are told, and what was given and printed is kept scrubbed and sealed', async () => {
      for (const path of ['/', '/jobs', '/audit']) expect((await asAna.go(path)).html).toContain('for 30 days');
      await ssh({ command: 'cat - ~/secret; echo warned >&2', stdin: 'fed\nDB_PASSWORD=hunter2\n' });
      const stdin = 'fed\nDB_PASSWORD=[REDACTED]\n';
      expect(await transcriptOf(await lastRow())).toMatchObject({
        stdin,
        hosts: [{ host: 'web', stdout: `${stdin}[REDACTED]\n`, stderr: 'warned\n' }],
      });
      const stored = await reacher.sql('select sealed from transcripts');
      expect(stored.map(({ sealed }) => sealed.includes('warned'))).toEqual([false, false]);
    });

    test('its member and admins read it, nobody else does, and each reading is recorded', async () => {
      await ssh({ command: 'echo $((6 * 7))' });
      const { id, callId } = await lastRow();
      const read = async (visitor) => visitor.submit(await visitor.go('/audit'), {}, `/audit/${id}/transcript`);
      expect((await asAna.go(`/audit/${id}`)).html).toContain('Read its transcript');
      for (const reader of [asAna, asOwner]) expect((await read(reader)).html).toContain('42\n');
      expect((await read(asBob)).status).toBe(404);
      const readings = await reacher.api('GET', `/audit?action=audit.transcript&call=${callId}`);
      expect(readings.map(({ member }) => member)).toEqual([OWNER, ana.email]);
    });

    test("a job's is capped to its start and end, whatever its client has read", async () => {
      const command = 'echo first; until [ -e ~/go ]; do sleep 0.1; done; seq 200000';
      const { job } = await ssh({ command, wait: 1 });
      const row = await lastRow();
      writeFileSync(join(sshd.home, 'go'), '');
      await ssh({ job });
      const [{ stdout }] = (await transcriptOf(row)).hosts;
      expect(stdout).toMatch(/^first\n1\n2\n.*not kept.*\n200000\n$/s);
      expect(stdout.length).toBeLessThan(65_000);
    });

    test('fewer days hold for what is kept already', async () => {
      await ssh({ command: 'true' });
      const row = await lastRow();
      await reacher.sql(`update transcripts set begun_at = now() - interval '3 days'`);
      await reacher.api('PATCH', '/team', { keepOutputDays: 2 });
      await expect(transcriptOf(row)).rejects.toThrow('has no transcript');
      await expect(reacher.api('PATCH', '/team', { keepOutputDays: 'on' })).rejects.toThrow('number of days');
    });

    test('a command whose transcript cannot be begun does not run', async () => {
      await reacher.sql('alter table transcripts add constraint broken check (false) not valid');
      expect(await ssh({ command: 'touch ~/ran' })).toMatchObject({ code: 'unavailable' });
      await reacher.sql('alter table transcripts drop constraint broken');
      expect(await ssh({ command: 'test -e ~/ran' })).toMatchObject({ exitCode: 1 });
    });
  });
});
