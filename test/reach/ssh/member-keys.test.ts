import { generateKeyPairSync } from 'node:crypto';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { OWNER, startReacher } from '../../support/reacher.ts';
import { hasSshd, keyPair, startSshd } from '../../support/sshd.ts';

describe.skipIf(!hasSshd)("members' keys", () => {
  let reacher, sshd, ownerKey, member;
  const run = (who, command = 'true') => who.call('ssh_exec', { hostname: 'web', command });
  const newKey = (...options) => keyPair(join(sshd.dir, 'key'), options);
  const importKey = (privateKey) => reacher.api('PUT', `/ssh-keys/${member.email}`, { privateKey });

  beforeAll(async () => {
    sshd = await startSshd();
    ownerKey = keyPair(join(sshd.dir, 'owner'));
    sshd.authorize(ownerKey.publicKey);
    reacher = await startReacher({ env: { SSH_KEY_PATH: ownerKey.path, SSH_DEFAULT_USER: sshd.login } });
    await sshd.register(reacher, 'web', [], { login: null });
    await reacher.rule('allow', { everyone: true, host: 'web' });
    member = await reacher.member('dev@example.com');
  });
  afterAll(() => Promise.all([reacher.stop(), sshd.stop()]));

  test("SSH_KEY_PATH is the owner's alone, and is scrubbed from what a host prints", async () => {
    const { success, stdout } = await run(await reacher.member(OWNER), `cat ${ownerKey.path}`);
    expect(success).toBe(true);
    expect(stdout).toContain('[REDACTED]');
    expect(stdout).not.toContain(ownerKey.privateKey.split('\n')[3]);
    expect(await run(member)).toMatchObject({ code: 'login_failed' });
  });

  test('an unusable SSH_KEY_PATH stops the start', async () => {
    const env = { ...reacher.env, SSH_KEY_PATH: `${ownerKey.path}.pub` };
    await expect(startReacher({ env, dir: sshd.home })).rejects.toThrow(/SSH_KEY_PATH: That is a public key/);
  });

  test('first uses at the same moment agree on one key', async () => {
    const { email } = await reacher.member('new@example.com');
    const keys = await Promise.all([1, 2, 3, 4].map(() => reacher.api('GET', `/ssh-keys/${email}`)));
    expect(new Set(keys.map(({ publicKey }) => publicKey)).size).toBe(1);
  });

  test.each([['-t ed25519'], ['-t ecdsa'], ['-t rsa -b 2048 -m PEM']])(
    'a key made with %s and saved on Windows is imported and logs in',
    async (options) => {
      const key = newKey(...options.split(' '), '-N', '');
      const imported = await importKey(`\ufeff${key.privateKey.replaceAll('\n', '\r\n')}`);
      expect(imported).toEqual({
        member: member.email,
        publicKey: expect.stringContaining(key.publicKey),
        fingerprint: key.fingerprint,
        source: 'imported',
      });
      sshd.authorize(key.publicKey);
      expect(await run(member)).toMatchObject({ success: true });
    },
  );

  test('the CLI imports a key, and after a rotation the connection of the old one is not used', async () => {
    const key = newKey('-t', 'ed25519', '-N', '');
    sshd.authorize((await reacher.cli(`ssh-key ${member.email} --import`, { input: key.privateKey })).stdout);
    expect(await run(member)).toMatchObject({ success: true });
    const { stdout: rotated } = await reacher.cli(`ssh-key ${member.email} --rotate`);
    expect(await run(member)).toMatchObject({ code: 'login_failed', public_key: rotated.trim() });
  });

  test('a key that cannot be used is refused with the reason', async () => {
    const locked = newKey('-t', 'ed25519', '-N', 'a passphrase');
    const pkcs8 = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' });
    await expect(importKey(locked.privateKey)).rejects.toThrow(/passphrase/);
    await expect(importKey(locked.publicKey)).rejects.toThrow(/public key/);
    await expect(importKey(pkcs8)).rejects.toThrow(/PKCS#8/);
    await expect(importKey(ownerKey.privateKey.replace(/\n.{70}\n.{70}/, '\n'))).rejects.toThrow(/not an ed25519/);
  });
});
