import { once } from 'node:events';
import { createServer } from 'node:net';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { OWNER, startReacher } from '../../support/reacher.ts';
import { startScriptedSsh } from '../../support/scripted-ssh.ts';
import { hasSshd, startSshd } from '../../support/sshd.ts';

describe.skipIf(!hasSshd)('a login that fails names its cause', () => {
  let reacher, owner;
  let hosts = 0;

  async function hostAt({ port, stop }, login = 'ops') {
    onTestFinished(stop);
    const name = `host${++hosts}`;
    await reacher.api('POST', '/hosts', { name, address: '127.0.0.1', port, login });
    return (args) => owner.call('ssh_exec', { hostname: name, command: 'true', ...args });
  }

  async function saying(text) {
    const server = createServer((socket) =>
      socket
        .on('error', () => {})
        .resume()
        .end(text),
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return { port: server.address().port, stop: () => void server.close() };
  }

  beforeAll(async () => {
    reacher = await startReacher();
    owner = await reacher.member(OWNER);
    await reacher.rule('allow', { member: OWNER, host: '*', login: '*' });
  });
  afterAll(() => reacher.stop());

  test.each([
    [
      ['KexAlgorithms diffie-hellman-group14-sha1'],
      /no key exchange .* only diffie-hellman-group14-sha1$/,
      /curve25519/,
    ],
    [['Ciphers aes128-cbc,3des-cbc'], /no cipher .* only aes128-cbc, 3des-cbc$/, /aes256-ctr/],
    [['Ciphers aes128-ctr', 'MACs hmac-md5'], /no MAC .* only hmac-md5$/, /hmac-sha2-256/],
    [['PubkeyAuthentication no', 'PasswordAuthentication yes'], /takes no keys, only password/, /PubkeyAuth/],
    [
      ['PasswordAuthentication yes', 'AuthenticationMethods publickey,password'],
      /accepted the key, and then asked for password/,
      /AuthenticationMethods/,
    ],
  ])('an sshd with %j', async (config, error, hint) => {
    const sshd = await startSshd({ config });
    sshd.authorize((await reacher.api('GET', `/ssh-keys/${OWNER}`)).publicKey);
    const result = await (await hostAt(sshd, sshd.login))();
    expect(result).toMatchObject({ error: expect.stringMatching(error), hint: expect.stringMatching(hint) });
    expect(result.hint).not.toMatch(/listens on port|authorized_keys/);
  });

  test.each([
    ['Not allowed at this time\r\n', /turns Reacher's address away/, /PerSourcePenalties/],
    ['Exceeded MaxStartups\r\n', /turns Reacher's address away/, /MaxStartups/],
    ['220 mail ESMTP\r\n', /not SSH \("220 mail ESMTP"\)/, /listens on port/],
    ['', /without a word/, /fail2ban/],
    ['SSH-1.5-Cisco-1.25\r\n', /only SSH 1/, /SSH 2/],
    ['SSH-2.0-OpenSSH_9.2\r\n', /closed the connection/, /port are right/],
  ])('a server that says %j and hangs up', async (text, error, hint) => {
    expect(await (await hostAt(await saying(text)))()).toMatchObject({
      code: 'handshake_failed',
      error: expect.stringMatching(error),
      hint: expect.stringMatching(hint),
    });
  });

  test.each(['refuses', 'hangs up'])("Tailscale SSH's banner is shown when it %s", async (how) => {
    const banner = 'tailscale: tailnet policy does not permit you to SSH as user "ops"\n';
    const server = await startScriptedSsh({ banner });
    server.authenticate = (attempt) => (how === 'refuses' ? attempt.reject() : [...server.sockets][0].end());
    const result = await (await hostAt(server))();
    expect(result).toMatchObject({ code: 'login_failed', error: expect.stringContaining(banner.trim()) });
    expect(result.hint).toMatch(/tailnet's policy/);
    expect(result.public_key).toBeUndefined();
  });

  test('a command that the server refuses was not run', async () => {
    const server = await startScriptedSsh();
    server.exec = (_accept, reject) => reject();
    expect(await (await hostAt(server))()).toMatchObject({ hint: expect.stringMatching(/^Nothing was run/) });
  });

  // An error with no listener would end the server. Here it fails the run, as an uncaught exception.
  test.each([
    ['resets the connection during the login', 'authenticate', 'handshake_failed'],
    ['resets the connection at the command', 'exec', 'connection_lost'],
  ])('a server that %s', async (_, step, code) => {
    const server = await startScriptedSsh();
    server[step] = () => [...server.sockets][0].resetAndDestroy();
    expect(await (await hostAt(server))()).toMatchObject({ code });
  });

  test('a server that writes to stderr after its end is hung up on', async () => {
    const server = await startScriptedSsh();
    server.exec = (accept) => {
      const [socket] = server.sockets;
      // In one packet, all of it arrives before the stream has closed.
      socket.cork();
      const channel = accept();
      channel.eof();
      channel._client._protocol.channelExtData(channel.outgoing.id, Buffer.from('late'), 1);
      socket.uncork();
    };
    expect(await (await hostAt(server))()).toMatchObject({ code: 'connection_lost' });
  });

  test('a closed port points to the SSH server', async () => {
    const run = await hostAt({ port: 9, stop() {} });
    expect(await run()).toMatchObject({ code: 'connection_refused', hint: expect.stringContaining('SSH server runs') });
  });

  test("refused logins stay under OpenSSH's penalty, and hold back no login that works", async () => {
    const server = await startScriptedSsh();
    let refusals = 0;
    server.authenticate = (attempt) => {
      if (attempt.username === 'good') return attempt.accept();
      if (attempt.method === 'publickey') refusals++;
      attempt.reject(['publickey']);
    };
    const [run, startedAt, hints] = [await hostAt(server), Date.now(), []];
    await run({ user: 'good' });
    await Promise.all(Array.from({ length: 12 }, async () => hints.push((await run()).hint)));
    expect(refusals * 5 - (Date.now() - startedAt) / 1000).toBeLessThan(15);
    expect(hints.join()).toMatch(/PerSourcePenalties.*authorized_keys/);
    server.cut();
    expect(await run({ user: 'good' })).toMatchObject({ success: true });
  });
});
