import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import ssh2 from 'ssh2';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { sshdLines } from '../../../server/core/formats/sshd-config.ts';
import { newSigningKey } from '../../../server/reach/ssh/login/authority.ts';
import { certify, offerCertificate } from '../../../server/reach/ssh/login/certificate.ts';
import { hasDropbear, startDropbear } from '../../support/dropbear.ts';
import { scratchDir } from '../../support/loopback.ts';
import { hasPostgres, OWNER, postgresSettings, startReacher } from '../../support/reacher.ts';
import { hasAccounts, hasSshd, startSshd } from '../../support/sshd.ts';

describe.skipIf(!hasSshd)("the team's SSH authority", () => {
  let reacher, ana, authority;
  const run = (hostname, args, member = ana) => member.call('ssh_exec', { hostname, command: 'id -un', ...args });
  const works = async (name) => (await reacher.api('POST', `/hosts/${name}/test`, { member: ana.email })).ok;

  /** An sshd that reads no keys, unless `config` says otherwise. `trust` replaces the authority that it trusts. */
  async function host(name, { config = ['AuthorizedKeysFile none'], accounts, only, ...fields } = {}) {
    const sshd = await startSshd({ config, accounts });
    onTestFinished(sshd.stop);
    const file = join(sshd.dir, 'ca.pub');
    const trust = (publicKey) => writeFileSync(file, publicKey);
    trust(authority);
    appendFileSync(join(sshd.dir, 'config'), sshdLines(only ?? sshd.login, file));
    await sshd.restart();
    await sshd.register(reacher, name, [], fields);
    return Object.assign(sshd, { trust });
  }

  beforeAll(async () => {
    reacher = await startReacher();
    ana = await reacher.member('ana@example.com');
    await reacher.rule('allow', { everyone: true, host: 'web*', login: '*' });
    authority = (await reacher.cli('ssh-ca')).stdout;
  });
  afterAll(() => reacher.stop());

  test('the CLI prints the same key each time, alone', async () => {
    expect(authority).toMatch(/^ssh-ed25519 \S+ reacher-ca\n$/);
    expect(await reacher.cli('ssh-ca')).toMatchObject({
      stdout: authority,
      stderr: expect.stringContaining('TrustedUserCAKeys'),
    });
    expect(await reacher.cli('ssh-ca --retire')).toMatchObject({ code: 1, stdout: '' });
  });

  test('lets present and future members in with no key on the host, each under their own name', async () => {
    const sshd = await host('web');
    const later = await reacher.member('later@example.com');
    for (const member of [ana, later]) {
      expect(await run('web', {}, member)).toMatchObject({ stdout: `${sshd.login}\n` });
      expect(sshd.log()).toMatch(new RegExp(`Accepted publickey .* ED25519-CERT .* ID ${member.email} `));
    }
  });

  test.skipIf(!hasAccounts)('the lines that Reacher shows open only the logins that they name', async () => {
    await host('web-limited', { accounts: { deploy: '/bin/sh' }, only: 'deploy' });
    expect(await run('web-limited', { user: 'deploy' })).toMatchObject({ stdout: 'deploy\n' });
    expect(await run('web-limited', { user: 'root' })).toMatchObject({
      code: 'login_failed',
      hint: expect.stringMatching(/authorized_keys.*ssh-ed25519 \S+ reacher:ana/s),
    });
    expect((await run('web-limited', { user: 'root' })).hint).toContain('reacher ssh-ca');
  });

  test('opens a bastion too', async () => {
    await host('gate');
    await host('web-behind', { via: 'gate' });
    expect(await run('web-behind')).toMatchObject({ success: true });
  });

  test("a bastion's certificate only forwards, and a host's only runs commands", async () => {
    const key = newSigningKey();
    const { port, login, trust } = await host('either');
    trust(`ssh-ed25519 ${key.blob.toString('base64')}\n`);
    async function opens(forwardsOnly) {
      // Stopping sshd may reset this connection, which ssh2 reports as an error.
      const client = new ssh2.Client().on('error', () => client.destroy());
      onTestFinished(() => client.end());
      const authHandler = () => offerCertificate(client, key, { email: OWNER, login, forwardsOnly });
      await once(client.connect({ host: '127.0.0.1', port, username: login, authHandler }), 'ready');
      const ask = (method, ...args) => promisify(client[method]).call(client, ...args);
      return {
        printed: await text(await ask('exec', 'echo ran')),
        terminal: await ask('exec', 'true', { pty: true }).then(Boolean, () => false),
        forward: await ask('forwardOut', '127.0.0.1', 0, '127.0.0.1', port).then(Boolean, () => false),
      };
    }
    expect(await opens(true)).toEqual({ printed: '', terminal: false, forward: true });
    expect(await opens(false)).toEqual({ printed: 'ran\n', terminal: true, forward: false });
  });

  test("a member's key still works where one refusal ends the connection, and goes first from then on", async () => {
    const sshd = await startSshd({ config: ['MaxAuthTries 1'] });
    onTestFinished(sshd.stop);
    await sshd.register(reacher, 'web-strict', [ana]);
    expect([await works('web-strict'), await works('web-strict')]).toEqual([true, true]);
    await expect.poll(() => sshd.log().match(/maximum authentication attempts/g)).toHaveLength(1);
  });

  test.skipIf(!hasDropbear)(
    'Dropbear, which knows no certificates, takes the key as a bastion and as a host',
    async () => {
      const { port, login, authorize, stop } = await startDropbear();
      onTestFinished(stop);
      authorize((await reacher.api('GET', `/ssh-keys/${ana.email}`)).publicKey);
      await reacher.api('POST', '/hosts', { name: 'bear', address: '127.0.0.1', port, login });
      await reacher.api('POST', '/hosts', { name: 'web-bear', address: '127.0.0.1', port, login, via: 'bear' });
      expect(await run('web-bear', { command: 'echo hi' })).toMatchObject({ stdout: 'hi\n' });
    },
  );

  test('during a rotation either key opens a host, and afterwards only the new one', async () => {
    const sshd = await host('web-rotated');
    const { stdout: next } = await reacher.cli('ssh-ca --rotate');
    expect(next).not.toBe(authority);
    expect(await works('web-rotated')).toBe(true);
    expect((await reacher.cli('ssh-ca --rotate')).stderr).toContain('--retire');
    sshd.trust(next);
    expect(await works('web-rotated')).toBe(true);
    expect((await reacher.cli('ssh-ca --retire')).stdout).toBe(next);
    expect(await works('web-rotated')).toBe(true);
    sshd.trust(authority);
    expect(await works('web-rotated')).toBe(false);
    authority = next;
  });

  test('a backup holds the key, sealed', async () => {
    const dir = scratchDir();
    onTestFinished(() => rmSync(dir, { recursive: true }));
    const file = join(dir, 'backup');
    expect(await reacher.cli(['backup', file])).toMatchObject({ code: 0 });
    const key = reacher.env.REACHER_MASTER_KEY ?? readFileSync(join(reacher.dir, 'master.key'), 'utf8').trim();
    const env = { ...(hasPostgres && (await postgresSettings())), REACHER_MASTER_KEY: key };
    const restoredDir = scratchDir();
    expect(await reacher.cli(['restore', file], { dir: restoredDir, env })).toMatchObject({ code: 0 });
    const restored = await startReacher({ env, dir: restoredDir });
    onTestFinished(restored.stop);
    expect((await restored.cli('ssh-ca')).stdout).toBe(authority);
  });

  test.each([
    [false, /Critical Options: \(none\) Extensions: permit-pty permit-user-rc $/],
    [true, /Critical Options: force-command false Extensions: permit-port-forwarding $/],
  ])('ssh-keygen reads a certificate as one for one login and ten minutes (bastion: %s)', (forwardsOnly, terms) => {
    const blob = certify(newSigningKey(), newSigningKey(), { email: OWNER, login: 'deploy', forwardsOnly });
    const input = `ssh-ed25519-cert-v01@openssh.com ${blob.toString('base64')}\n`;
    const read = execFileSync('ssh-keygen', ['-L', '-f', '-'], { input, encoding: 'utf8' }).replace(/\s+/g, ' ');
    expect(read).toMatch(/user certificate .* Key ID: "owner@localhost" .* Principals: deploy Critical/);
    expect(read).toMatch(terms);
    const [from, to] = /from (\S+) to (\S+)/.exec(read).slice(1).map(Date.parse);
    expect(to - from).toBe(600_000);
  });
});
