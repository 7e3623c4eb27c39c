import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { freePort } from '../../support/loopback.ts';
import { OWNER, startReacher } from '../../support/reacher.ts';
import { hasSshd, isRunning, keyPair, startSshd } from '../../support/sshd.ts';
import { createVisitor } from '../../support/visitor.ts';

describe.skipIf(!hasSshd)('a host behind bastions', () => {
  let reacher, owner, visitor, outer, inner, web;
  const run = (hostname, args) => owner.call('ssh_exec', { hostname, command: 'echo hi', ...args });

  async function another(name, fields, { config = [], members = [owner] } = {}) {
    const sshd = await startSshd({ config });
    onTestFinished(sshd.stop);
    await sshd.register(reacher, name, members, fields);
    return sshd;
  }

  beforeAll(async () => {
    reacher = await startReacher({ env: { REACHER_APPROVAL_WAIT_SECONDS: '0' } });
    owner = await reacher.member(OWNER);
    visitor = createVisitor(reacher.url);
    await visitor.join(reacher.ownerLink);
    // A bastion that opens no session at all must do.
    [outer, inner, web] = [
      await startSshd({ config: ['MaxSessions 0'] }),
      await startSshd({ config: ['RekeyLimit 256K'] }),
      await startSshd(),
    ];
    await outer.register(reacher, 'outer', [owner]);
    await inner.register(reacher, 'inner', [owner], { via: 'outer' });
    await web.register(reacher, 'web', [owner], { via: 'inner', description: 'Serves the shop' });
    await reacher.rule('allow', { member: OWNER, host: 'web*' });
  });
  afterAll(async () => {
    await reacher.stop();
    await Promise.all([outer, inner, web].map((it) => it.stop()));
  });

  test('runs on a rule for the target alone, pins every hop, and logs in to each bastion once', async () => {
    const results = await Promise.all(Array.from({ length: 4 }, () => run('web')));
    expect(results.map(({ stdout }) => stdout)).toEqual(Array(4).fill('hi\n'));
    expect([outer.logins(), inner.logins()]).toEqual([1, 1]);
    const pins = (await reacher.api('GET', '/hosts')).map(({ fingerprint }) => fingerprint);
    expect(pins).toEqual([inner, outer, web].map(({ hostKey }) => hostKey.fingerprint));
    expect(await run('inner')).toMatchObject({ code: 'denied' });
    expect(await reacher.api('POST', '/hosts/web/test', {})).toMatchObject({ ok: true });
  });

  test('Claude is told what the host is for', async () => {
    const { tools } = (await (await reacher.rpc(owner.token, 'tools/list')).json()).result;
    expect(tools.find(({ name }) => name === 'ssh_exec').description).toContain('Your hosts: web (Serves the shop).');
  });

  test('carries more than a window of input and output, three hops deep', async () => {
    await another('web-deep', { via: 'web' });
    const command = 'wc -c; head -c 6000000 /dev/zero | tr "\\0" x; echo; echo end';
    const { stdout } = await run('web-deep', { command, stdin: 'y'.repeat(2_000_000) });
    expect(stdout).toMatch(/^2000000\nxxx.*xxx\nend\n$/s);
  });

  test("a bastion's new pin holds from the next call, although connections through it are open", async () => {
    await run('web');
    await reacher.api('PUT', '/host-keys/outer', { key: keyPair(join(outer.dir, 'other')).publicKey });
    expect(await run('web')).toMatchObject({
      code: 'host_key_changed',
      hop: 'outer',
      hint: expect.stringContaining(`host accept outer ${outer.hostKey.fingerprint}`),
    });
    await reacher.api('PUT', '/host-keys/outer', { key: outer.hostKey.publicKey });
    expect(await run('web')).toMatchObject({ stdout: 'hi\n' });
  });

  test('an error names the hop that failed', async () => {
    const behind = async (via, port = web.port) => {
      await web.register(reacher, `web-${via}`, [], { via, port });
      return run(`web-${via}`);
    };
    await another('keyless', { via: 'outer' }, { members: [] });
    expect(await behind('keyless')).toMatchObject({
      code: 'login_failed',
      hop: 'keyless',
      error: `The hop keyless failed: keyless refused the login ${web.login}`,
    });
    await another('shut', {}, { config: ['AllowTcpForwarding no'] });
    expect(await behind('shut')).toMatchObject({ hop: 'shut', hint: expect.stringContaining('AllowTcpForwarding') });

    const port = await freePort();
    await web.register(reacher, 'down', [], { via: 'outer', port });
    expect(await behind('down')).toMatchObject({ code: 'connection_refused', hop: 'down' });
    await web.register(reacher, 'nameless', [], { login: null });
    expect(await behind('nameless')).toMatchObject({ hop: 'nameless', hint: expect.stringContaining('--login') });

    const closed = await behind('inner', port);
    expect(closed.error).toBe(`127.0.0.1:${port} cannot be reached from inner (Connection refused)`);
    expect(closed.hop).toBeUndefined();
  });

  test('the guard holds through a hop: a bastion on this machine does not lead back to Reacher', async () => {
    await web.register(reacher, 'web-self', [], { via: 'inner', port: new URL(reacher.url).port });
    expect(await run('web-self')).toMatchObject({ code: 'address_refused', error: expect.stringMatching(/itself/) });
  });

  test('an approval does not survive a change anywhere on the route', async () => {
    await web.register(reacher, 'asks', [], { via: 'inner' });
    await reacher.rule('ask', { member: OWNER, host: 'asks' });
    await visitor.approve(await run('asks'));
    await reacher.api('PATCH', '/hosts/inner', { via: null });
    expect(await run('asks')).toMatchObject({ code: 'approval_required' });
    await reacher.api('PATCH', '/hosts/inner', { via: 'outer' });
    expect(await run('asks')).toMatchObject({ stdout: 'hi\n' });
  });

  test('old equipment is reached only with --legacy-algorithms, which the hint offers', async () => {
    const config = ['KexAlgorithms diffie-hellman-group1-sha1', 'Ciphers 3des-cbc', 'MACs hmac-md5'];
    await another('web-old', {}, { config });
    const { hint } = await run('web-old');
    await reacher.cli(/reacher (host edit .*)/.exec(hint)[1]);
    expect(await run('web-old')).toMatchObject({ stdout: 'hi\n' });
    await reacher.cli('host edit web-old --no-legacy-algorithms');
    expect(await run('web-old')).toMatchObject({ code: 'handshake_failed' });
  });

  test('a job outlives its bastion and Reacher, and can still be stopped', async () => {
    const started = await run('web', { command: 'echo $$ > ~/pid; exec sleep 120', wait: 0 });
    const pid = (await run('web', { command: 'until [ -s ~/pid ]; do sleep 0.1; done; cat ~/pid' })).stdout;
    await outer.restart();
    expect(await run('web')).toMatchObject({ stdout: 'hi\n' });
    await reacher.kill();
    reacher = await startReacher({ env: reacher.env, dir: reacher.dir });
    owner.call = (tool, args) => reacher.call(owner.token, tool, args);
    expect(isRunning(pid)).toBe(true);
    expect(await owner.call('ssh_exec', { job: started.job, stop: true })).toMatchObject({ stopped: true });
    expect(isRunning(pid)).toBe(false);
  });
});
