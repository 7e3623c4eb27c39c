import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { hasPostgres, OWNER, startReacher } from '../../support/reacher.ts';
import { hasSshd, keyPair, startSshd } from '../../support/sshd.ts';

describe.skipIf(!hasSshd)('hosts and their keys', () => {
  let reacher, sshd, owner;
  const run = (hostname, args = {}, member = owner) => member.call('ssh_exec', { hostname, command: 'true', ...args });

  beforeAll(async () => {
    [reacher, sshd] = await Promise.all([startReacher(), startSshd()]);
    owner = await reacher.member(OWNER);
    await reacher.rule('allow', { member: OWNER, host: '*', login: '*' });
  });
  afterAll(() => Promise.all([reacher.stop(), sshd.stop()]));

  test('from `host add` to a first command, each failure says the next step', async () => {
    const added = await reacher.cli(`host add Web --address 127.0.0.1 --port ${sshd.port}`);
    expect(added.stdout).toContain('reacher rule add allow --member EMAIL --host web');
    expect(await run('web')).toMatchObject({ error: 'No login is set for web', hint: expect.stringContaining('user') });

    await reacher.cli(`host edit web --login ${sshd.login}`);
    const refused = await run('web');
    const { stdout: publicKey } = await reacher.cli(`ssh-key ${OWNER}`);
    expect(publicKey).toMatch(/^ssh-ed25519 \S+ \S+\n$/);
    expect(refused).toMatchObject({ code: 'login_failed', public_key: publicKey.trim() });
    expect(refused.hint).toContain(`~${sshd.login}/.ssh/authorized_keys`);
    expect(await reacher.cli('host test web')).toMatchObject({ code: 1, stderr: expect.stringContaining(publicKey) });

    sshd.authorize(publicKey);
    expect((await reacher.cli('host test web')).stdout).toContain(sshd.hostKey.fingerprint);
    expect(await run(`${sshd.login}@web`)).toMatchObject({ success: true, user: sshd.login });
    expect(await reacher.api('GET', '/hosts')).toMatchObject([
      { port: sshd.port, fingerprint: sshd.hostKey.fingerprint },
    ]);
  });

  test('a changed host key is refused with both fingerprints, until an admin accepts it', async () => {
    const pinned = sshd.hostKey.fingerprint;
    await sshd.restart({ newHostKey: true });
    const [offered, logins] = [sshd.hostKey.fingerprint, sshd.logins()];
    const refused = await run('web');
    expect(refused).toMatchObject({ code: 'host_key_changed', pinned, offered });
    expect(sshd.logins()).toBe(logins);
    expect(await reacher.api('GET', '/hosts')).toMatchObject([{ fingerprint: pinned, offered }]);
    expect(await reacher.cli(/reacher (host accept .*)/.exec(refused.hint)[1])).toMatchObject({ code: 0 });
    expect(await run('web')).toMatchObject({ success: true });
  });

  test('another key that was shown once is forgotten, and cannot be accepted, when the host proves its own', async () => {
    const own = sshd.hostKey;
    await sshd.restart({ newHostKey: true });
    const { offered } = await run('web');
    expect(await reacher.api('GET', '/hosts')).toMatchObject([{ offered: sshd.hostKey.fingerprint }]);
    writeFileSync(own.path, own.privateKey);
    writeFileSync(`${own.path}.pub`, own.publicKey);
    sshd.hostKey = own;
    await sshd.restart();
    expect(await run('web')).toMatchObject({ success: true });
    await expect(reacher.api('PUT', '/host-keys/web', { key: offered, offered: true })).rejects.toThrow('no longer');
    expect(await reacher.api('GET', '/hosts')).toMatchObject([{ fingerprint: own.fingerprint, offered: null }]);
  });

  test('a new pin holds at once, also against a connection that is already open', async () => {
    await reacher.api('PUT', '/host-keys/web', { key: keyPair(join(sshd.dir, 'other')).publicKey });
    expect(await run('web')).toMatchObject({ code: 'host_key_changed' });
    await reacher.api('DELETE', '/host-keys/web');
    expect(await run('web')).toMatchObject({ success: true });
  });

  test.skipIf(!hasPostgres)('a warm call does not read the pin, until anyone changes one', async () => {
    await run('web');
    await reacher.sql('alter table host_keys rename to hidden');
    const warm = await run('web');
    await reacher.sql('alter table hidden rename to host_keys');
    expect(warm).toMatchObject({ success: true });
    await reacher.sql(`update host_keys set key = '{"fingerprint": "SHA256:other", "type": null}'`);
    expect(await run('web')).toMatchObject({ code: 'host_key_changed' });
    await reacher.api('DELETE', '/host-keys/web');
  });

  test('a key pinned ahead of time is the one asked for, though the host prefers another kind', async (context) => {
    const rsa = keyPair(join(sshd.dir, 'rsa'), ['-t', 'rsa', '-b', '2048', '-N', '']);
    const other = await startSshd({ config: [`HostKey ${rsa.path}`] });
    context.onTestFinished(other.stop);
    await other.register(reacher, 'two-keys', [owner]);
    for (const key of [`[db]:22 ${rsa.publicKey}\r\n`, `2048 ${rsa.fingerprint} root@db (RSA)`]) {
      await reacher.api('DELETE', '/host-keys/two-keys').catch(({ code }) => expect(code).toBe('not_found'));
      await reacher.api('PUT', '/host-keys/two-keys', { key });
      expect(await reacher.api('POST', '/hosts/two-keys/test')).toMatchObject({
        ok: true,
        fingerprint: rsa.fingerprint,
      });
    }
  });

  test('a member cannot tell a host that is closed to them from one that does not exist', async () => {
    const member = await reacher.member('dev@example.com');
    await sshd.register(reacher, 'open', [member], { tags: ['all'] });
    await sshd.register(reacher, 'vault', [], { tags: ['all'], login: null });
    await reacher.rule('allow', { member: member.email, host: 'open' });
    const [closed, missing] = [await run('vault', {}, member), await run('nowhere', {}, member)];
    expect(closed).toMatchObject({ success: false, blocked: true, hint: expect.stringContaining('open') });
    expect(JSON.stringify(closed).replaceAll('vault', 'nowhere')).toBe(JSON.stringify(missing));
    expect(await reacher.api('GET', '/audit?limit=1')).toMatchObject([{ verdict: 'deny', target: 'nowhere' }]);
    expect((await run('tag:all', {}, member)).results).toMatchObject([{ hostname: 'open', success: true }]);
    const listing = await (await reacher.rpc(member.token, 'tools/list')).text();
    expect(listing).toContain('Your hosts: open.');
    expect(listing).not.toContain('vault');
    const tool = JSON.parse(listing).result.tools.find(({ name }) => name === 'ssh_exec');
    expect(tool.inputSchema.required).toEqual(['hostname']);
  });

  test('nor when a wildcard opens every host but those with a denied tag', async () => {
    const member = await reacher.member('wide@example.com');
    await reacher.rule('allow', { member: member.email, host: '*' });
    await reacher.rule('deny', { member: member.email, host: 'tag:all' });
    const [closed, missing] = [await run('vault', {}, member), await run('nowhere', {}, member)];
    expect(closed).toMatchObject({ blocked: true, hint: expect.stringContaining('Your hosts: two-keys, web.') });
    expect(JSON.stringify(closed).replaceAll('vault', 'nowhere')).toBe(JSON.stringify(missing));
  });

  test('an open connection serves neither another member nor a call that the rules now deny', async () => {
    const member = await reacher.member('ops@example.com');
    await reacher.rule('allow', { member: member.email, host: 'web' });
    await run('web');
    const refused = await run('web', {}, member);
    expect(refused).toMatchObject({ code: 'login_failed' });
    sshd.authorize(refused.public_key);
    expect(await run('web', {}, member)).toMatchObject({ success: true });
    expect(await run('web', { user: 'another' }, member)).toMatchObject({ blocked: true });
    await reacher.rule('deny', { member: member.email, host: 'w*' });
    expect(await run('web', {}, member)).toMatchObject({ blocked: true, matched_rule: expect.stringContaining('w*') });
  });

  test('a host that takes the name of a removed one inherits neither its rules nor its pin', async () => {
    await reacher.api('DELETE', '/hosts/open');
    expect((await reacher.api('GET', '/rules')).map(({ target }) => target.host)).not.toContain('open');
    expect((await reacher.api('GET', '/host-keys')).map(({ name }) => name)).not.toContain('open');
  });

  test("a remote admin cannot test with a colleague's key", async () => {
    const { token } = await reacher.api('POST', '/tokens', { member: OWNER, admin: true });
    const asOther = reacher.api('POST', '/hosts/web/test', { member: 'ops@example.com' }, token);
    await expect(asOther).rejects.toMatchObject({ code: 'forbidden' });
  });

  test.each([
    [{ address: 'ops@db' }, /address/],
    [{ address: 'db:2222' }, /address/],
    [{ port: 70_000 }, /port/],
    [{ name: 'web' }, /already a host web/],
  ])('a host with %j is refused', async (fields, error) => {
    await expect(reacher.api('POST', '/hosts', { name: 'new', address: 'localhost', ...fields })).rejects.toThrow(
      error,
    );
  });
});
