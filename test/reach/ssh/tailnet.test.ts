import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { isOnTailnet } from '../../../server/net/socks.ts';
import { OWNER, startReacher } from '../../support/reacher.ts';
import { startScriptedSsh, startSocks } from '../../support/scripted-ssh.ts';
import { hasSshd, startSshd } from '../../support/sshd.ts';
import { device, startTailscale } from '../../support/tailscale.ts';

test.each([
  ['100.64.0.1', true],
  ['fd7a:115c:a1e0::1', true],
  ['pi.tail0000.ts.net', true],
  ['100.128.0.1', false],
  ['fd00::1', false],
  ['pits.net', false],
])('whether %s is on a tailnet: %s', (host, expected) => expect(isOnTailnet(host)).toBe(expected));

describe.skipIf(!hasSshd)('tailnet devices', () => {
  let reacher, sshd, keyless, socks, api, owner;
  const run = (hostname, member = owner) => member.call('ssh_exec', { hostname, command: 'echo hi' });

  beforeAll(async () => {
    [sshd, keyless] = await Promise.all([startSshd(), startScriptedSsh()]);
    socks = await startSocks({ '127.0.0.2:22': sshd.port, '127.0.0.3:22': keyless.port });
    api = await startTailscale([
      device('pi-1', { hostname: 'pi', addresses: ['127.0.0.3'] }),
      device('pi', { addresses: ['127.0.0.2'], tags: ['tag:prod'] }),
      device('twin-1', { hostname: 'twin', addresses: ['127.0.0.4'] }),
      device('twin-2', { hostname: 'twin', addresses: ['127.0.0.5'] }),
      device('web', { addresses: ['127.0.0.6'] }),
    ]);
    const env = { ...api.env, TS_SOCKS5_SERVER: `127.0.0.1:${socks.port}`, SSH_DEFAULT_USER: sshd.login };
    reacher = await startReacher({ env });
    owner = await reacher.member(OWNER);
    await sshd.register(reacher, 'web', [owner], { tags: ['prod'] });
  });
  afterAll(() => Promise.all([reacher, sshd, keyless, socks, api].map((it) => it.stop())));

  test('host test takes the hosts and the devices that have a tag', async () => {
    expect(await reacher.api('GET', '/host-names?hosts=tag:prod,twin-?')).toEqual(['web', 'pi', 'twin-1', 'twin-2']);
  });

  test('two devices with one hostname are each reached by name, through SOCKS5, with or without a key', async () => {
    expect(await run('pi')).toMatchObject({ success: true, hostname: 'pi', stdout: 'hi\n' });
    expect(await run('PI-1.tail0000.ts.net.')).toMatchObject({ success: true, hostname: 'pi-1' });
    expect(socks.asked).toEqual(['127.0.0.2:22', '127.0.0.3:22']);
    expect(keyless.commands).toEqual(['echo hi']);
    expect(await run('twin')).toMatchObject({ code: 'invalid_input', hint: expect.stringMatching(/twin-1.*twin-2/) });
  });

  test('a warm call asks the API nothing, and a new device is found at once', async () => {
    const asked = api.requests.length;
    expect(await run('pi')).toMatchObject({ success: true });
    expect(api.requests.length).toBe(asked);
    api.devices.push(device('new', { addresses: ['127.0.0.2'] }));
    expect(await run('new')).toMatchObject({ success: true });
  });

  test('a device that the proxy cannot reach is named', async () => {
    expect(await run('twin-1')).toMatchObject({ code: 'unreachable', error: expect.stringContaining('127.0.0.4:22') });
  });

  test("a device's key is pinned under its whole name, and an admin can change it by the short one", async () => {
    const pin = await reacher.api('PUT', '/host-keys/pi', { key: `SHA256:${'A'.repeat(43)}` });
    expect(pin).toMatchObject({ name: 'pi.tail0000.ts.net', via: 'tailnet' });
    expect(await run('pi')).toMatchObject({ code: 'host_key_changed' });
    await reacher.api('PUT', '/host-keys/pi.tail0000.ts.net', { key: sshd.hostKey.fingerprint });
    expect(await run('pi')).toMatchObject({ success: true });
  });

  test('a tag covers hosts and devices, and a device does not inherit the rule of a host with its name', async () => {
    const member = await reacher.member('dev@example.com');
    sshd.authorize((await reacher.api('GET', `/ssh-keys/${member.email}`)).publicKey);
    await reacher.rule('allow', { member: member.email, host: 'web' });
    expect(await run('web.tail0000.ts.net', member)).toMatchObject({ blocked: true });
    await reacher.rule('allow', { member: member.email, host: 'tag:prod' });
    expect(await run('tag:prod', member)).toMatchObject({
      success: true,
      results: [{ hostname: 'web' }, { hostname: 'pi' }],
    });
  });

  test('without a proxy a device is dialled directly, and an API outage leaves registered hosts working', async (context) => {
    const { TS_SOCKS5_SERVER: _, ...env } = reacher.env;
    api.outage = 503;
    const direct = await startReacher({ env: { ...env, SSH_TAILNET_PORT: String(sshd.port) } });
    context.onTestFinished(direct.stop);
    const member = await direct.member(OWNER);
    await direct.rule('allow', { member: OWNER, host: 'tag:prod' });
    await direct.rule('allow', { member: OWNER, host: 'web' });
    const key = (await direct.api('GET', `/ssh-keys/${OWNER}`)).publicKey;
    sshd.authorize(key);
    if (!env.DATABASE_URL) await sshd.register(direct, 'web', [], { tags: ['prod'] });

    expect(await run('web', member)).toMatchObject({ success: true });
    expect(await run('tag:prod', member)).toMatchObject({
      warning: expect.any(String),
      results: [{ hostname: 'web' }],
    });
    expect(await run('pi', member)).toMatchObject({ success: false, error: expect.stringContaining('503') });
    api.outage = 0;
    api.devices.push(device('near'));
    expect(await run('near', member)).toMatchObject({ success: true, stdout: 'hi\n' });
  });
});

test('a Headscale node that turns out to run Windows runs nothing that was judged as bash', async () => {
  const [windows, api] = await Promise.all([startScriptedSsh({ ident: 'OpenSSH_for_Windows_9.5' }), startTailscale()]);
  api.nodes.push({ givenName: 'desk', name: 'desk', ipAddresses: ['127.0.0.1'], online: true });
  const env = { ...api.env, TAILNET_PROVIDER: 'headscale', SSH_TAILNET_PORT: windows.port, SSH_DEFAULT_USER: 'a' };
  const reacher = await startReacher({ env });
  const result = await (await reacher.member(OWNER)).call('ssh_exec', { hostname: 'desk', command: 'echo hi' });
  await Promise.all([reacher, windows, api].map((it) => it.stop()));
  expect(result).toMatchObject({ code: 'not_configured', hint: expect.stringContaining('--os windows') });
  expect(windows.commands).toEqual([]);
});
