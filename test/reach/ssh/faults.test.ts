import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startUpstream } from '../../support/loopback.ts';
import { OWNER, startReacher } from '../../support/reacher.ts';
import { startRelay, startScriptedSsh } from '../../support/scripted-ssh.ts';
import { hasSshd, startSshd } from '../../support/sshd.ts';

describe.skipIf(!hasSshd)('when the network or the server fails', () => {
  let reacher, sshd, relay, owner;
  const run = (hostname, command) => owner.call('ssh_exec', { hostname, command });
  const register = (name, { port }) =>
    reacher.api('POST', '/hosts', { name, address: '127.0.0.1', port, login: 'ops' });

  async function scripted(name, context, options = {}) {
    const server = await startScriptedSsh(options);
    context.onTestFinished(server.stop);
    await register(name, server);
    return server;
  }

  beforeAll(async () => {
    [reacher, sshd] = await Promise.all([startReacher(), startSshd()]);
    relay = await startRelay(sshd.port);
    owner = await reacher.member(OWNER);
    await sshd.register(reacher, 'web', [owner], { port: relay.port });
    await reacher.rule('allow', { member: OWNER, host: '*' });
  });
  afterAll(() => Promise.all([reacher.stop(), sshd.stop(), relay.stop()]));

  test('calls in a row share one login', async () => {
    for (let i = 0; i < 30; i++) expect(await run('web', 'true')).toMatchObject({ success: true });
    expect(sshd.logins()).toBe(1);
  });

  test('a command whose connection drops is followed on a new one, and is not run again', async () => {
    const starts = join(sshd.home, 'starts');
    const call = run('web', `echo once >> ${starts}; until [ -e ~/go ]; do sleep 0.2; done; echo late`);
    await expect.poll(() => existsSync(starts)).toBe(true);
    relay.cut();
    writeFileSync(join(sshd.home, 'go'), '');
    expect(await call).toMatchObject({ success: true, stdout: 'late\n' });
    expect(await run('web', 'true')).toMatchObject({ success: true });
    expect(readFileSync(starts, 'utf8')).toBe('once\n');
  });

  test('the first call after sshd restarts works', async () => {
    await run('web', 'true');
    await sshd.restart();
    expect(await run('web', 'echo back')).toMatchObject({ success: true, stdout: 'back\n' });
  });

  test('an idle connection that went silent is replaced, and the command runs once', async () => {
    await run('web', 'true');
    relay.freeze();
    expect(await run('web', 'cd; echo once >> silent; cat silent')).toMatchObject({ success: true, stdout: 'once\n' });
  });

  test('a command that was sent but never confirmed is not sent again', async (context) => {
    const server = await scripted('unconfirmed', context);
    await run('unconfirmed', 'warm');
    server.exec = server.cut;
    expect(await run('unconfirmed', 'deploy')).toMatchObject({ code: 'connection_lost' });
    expect(server.commands).toEqual(['warm', 'deploy']);
  });

  test('where the kill cannot work the channel is closed, and the result says that it is unconfirmed', async (context) => {
    const server = await scripted('appliance', context);
    let closed = false;
    server.exec = (accept, reject) => {
      if (server.commands.length > 1) return reject();
      accept()
        .resume()
        .on('close', () => {
          closed = true;
        });
    };
    const result = await owner.call('ssh_exec', { hostname: 'appliance', command: 'ping', timeout: 0.2 });
    expect(result).toMatchObject({ timed_out: true, hint: expect.stringContaining('did not confirm') });
    await expect.poll(() => closed).toBe(true);
  });

  test('a banner with a login URL is passed on when the server then waits, and ignored when it does not', async (context) => {
    const url = 'https://login.example.com/a/1f2e3d';
    const server = await scripted('check', context, { banner: `# To authenticate, visit: ${url}\n` });
    server.authenticate = () => {};
    expect(await run('check', 'true')).toMatchObject({ code: 'login_pending', login_url: url });
    server.authenticate = (attempt) => attempt.accept();
    expect(await run('check', 'true')).toMatchObject({ success: true });
  });

  test('a port that speaks no SSH is named as such', async (context) => {
    const web = await startUpstream();
    context.onTestFinished(web.stop);
    await register('http', web);
    expect(await run('http', 'true')).toMatchObject({ code: 'handshake_failed' });
  });

  test("Reacher's own port is never dialled", async () => {
    await register('self', new URL(reacher.url));
    expect(await run('self', 'true')).toMatchObject({ code: 'address_refused' });
  });
});
