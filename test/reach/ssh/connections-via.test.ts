import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { certificate, sendJson, startUpstream } from '../../support/loopback.ts';
import { OWNER, startReacher } from '../../support/reacher.ts';
import { hasSshd, keyPair, startSshd } from '../../support/sshd.ts';
import { createVisitor } from '../../support/visitor.ts';

const SECRET = 'a-token-for-the-box-0123456789';

describe.skipIf(!hasSshd)('a connection through a host', () => {
  const trusted = certificate();
  let reacher, owner, sshd;

  /** Resolves to the upstream, with `fetch`. Each has a host of its own, behind the host `gate`. */
  async function api(name, { handle, tls, effect = 'allow', secret = SECRET, settings } = {}) {
    const upstream = await startUpstream(handle, tls);
    onTestFinished(upstream.stop);
    const { origin } = upstream;
    await sshd.register(reacher, name, [], { via: 'gate' });
    await reacher.api('POST', '/connections', { name, origin, via: name, ...settings?.(origin) });
    await reacher.api('PUT', `/credentials/${name}`, { shared: true, secret });
    await reacher.rule(effect, { everyone: true, connection: name });
    return { ...upstream, fetch: (args, member = owner) => member.call('fetch_external', { url: origin, ...args }) };
  }

  beforeAll(async () => {
    reacher = await startReacher({ env: { REACHER_CA_FILE: trusted.path, REACHER_APPROVAL_WAIT_SECONDS: '0' } });
    owner = await reacher.member(OWNER);
    sshd = await startSshd();
    await sshd.register(reacher, 'gate', [owner]);
  });
  afterAll(async () => {
    await reacher.stop();
    await sshd.stop();
  });

  test("is signed and scrubbed as ever, on each member's own login, and gives no shell", async () => {
    const box = await api('box', { handle: ({ headers }, response) => sendJson(response, headers.authorization) });
    expect(await box.fetch()).toMatchObject({ status: 200, body: 'Bearer [REDACTED]' });
    expect(await owner.call('ssh_exec', { hostname: 'box', command: 'true' })).toMatchObject({ code: 'denied' });
    const keyless = await reacher.member('keyless@example.com');
    expect(await box.fetch({}, keyless)).toMatchObject({ code: 'login_failed', hop: 'gate' });
    expect(box.requests).toHaveLength(1);
  });

  test('carries large bodies both ways, also one that ends with its connection', async () => {
    const handle = ({ body }, { socket }) =>
      socket.end(`HTTP/1.1 200 OK\r\n\r\n${'x\n'.repeat(3_000_000)}${body.length}`);
    const large = await api('large', { handle });
    const { body } = await large.fetch({ method: 'POST', body: 'y'.repeat(900_000), tail: 1 });
    expect(body).toMatch(/\b900000\b/);
  });

  test("checks the server's certificate", async () => {
    expect(await (await api('trusted', { tls: trusted })).fetch()).toMatchObject({ status: 200 });
    const stranger = await api('stranger', { tls: certificate() });
    expect(await stranger.fetch()).toMatchObject({ code: 'tls_failed' });
    expect(stranger.requests).toEqual([]);
  });

  test('asks for OAuth tokens through the host too', async () => {
    const oauth = await api('oauth', {
      handle: (_, response) => sendJson(response, { access_token: SECRET }),
      secret: 'client\nsecret-of-the-client',
      settings: (origin) => ({ auth: 'oauth-client', tokenUrl: `${origin}/token` }),
    });
    await reacher.api('PUT', '/host-keys/oauth', { key: keyPair(`${sshd.dir}/other`).publicKey });
    expect(await oauth.fetch()).toMatchObject({ code: 'host_key_changed' });
    expect(oauth.requests).toEqual([]);
    await reacher.api('DELETE', '/host-keys/oauth');
    expect(await oauth.fetch()).toMatchObject({ status: 200 });
  });

  test('a new pin holds from the next call, and a host that has restarted is dialled again', async () => {
    const pinned = await api('pinned');
    await pinned.fetch();
    await reacher.api('PUT', '/host-keys/pinned', { key: keyPair(`${sshd.dir}/other`).publicKey });
    expect(await pinned.fetch()).toMatchObject({ code: 'host_key_changed', hop: 'pinned' });
    await reacher.api('DELETE', '/host-keys/pinned');
    await pinned.fetch();
    await sshd.restart();
    expect(await pinned.fetch()).toMatchObject({ status: 200 });
  });

  test('an approval is bound to the route, and https keeps its credential when a host moves', async () => {
    const asks = await api('asks', { effect: 'ask', tls: trusted });
    const visitor = createVisitor(reacher.url);
    await visitor.join(reacher.ownerLink);
    const asked = await asks.fetch();
    expect((await visitor.go(asked.approval_url)).html).toContain('via gate at');
    await visitor.approve(asked);
    await reacher.api('PATCH', '/hosts/asks', { via: null });
    expect(await asks.fetch()).toMatchObject({ code: 'approval_required' });
    await reacher.api('PATCH', '/hosts/asks', { via: 'gate' });
    expect(await asks.fetch()).toMatchObject({ status: 200 });
  });

  test.each([
    ['rerouted', 'PATCH', '/connections/rerouted', { via: 'gate' }],
    ['direct', 'PATCH', '/connections/direct', { via: '' }],
    ['moved', 'PATCH', '/hosts/moved', { address: 'localhost' }],
    ['applied', 'POST', '/apply', { yaml: 'hosts: [{name: applied, address: 127.0.0.1, port: PORT}]' }],
    ['imported', 'POST', '/host-imports', { format: 'ssh-config', text: 'Host imported\n HostName localhost' }],
    ['behind', 'PATCH', '/hosts/gate', { address: 'localhost' }],
  ])('a credential does not follow a changed route: %s', async (name, method, path, change) => {
    const upstream = await api(name);
    await reacher.api(method, path, JSON.parse(JSON.stringify(change).replace('PORT', sshd.port)));
    expect(await upstream.fetch()).toMatchObject({ code: 'credential_missing' });
  });

  test("an import's dry run names the credentials that would go, and keeps them", async () => {
    const upstream = await api('tried');
    const file = { format: 'ansible', text: 'tried ansible_host=localhost', dryRun: true };
    const { differences } = await reacher.api('POST', '/host-imports', file);
    expect(differences[0].details).toContain('credentials deleted with the old route: those of tried');
    expect(await upstream.fetch()).toMatchObject({ status: 200 });
  });

  test('is for exact origins of the team, through hosts that exist and stay', async () => {
    const add = (fields, path = '/connections', token = undefined) =>
      reacher.api('POST', path, { name: 'other', origin: 'https://api.example.com', via: 'gate', ...fields }, token);
    await expect(add({ via: 'nowhere' })).rejects.toThrow('there is no host nowhere');
    await expect(add({ origin: 'https://*.example.com' })).rejects.toThrow('one exact origin');
    await reacher.api('PATCH', '/team', { ownConnections: true });
    const { token } = await reacher.api('POST', '/tokens', { member: OWNER, admin: true });
    await expect(add({}, '/own-connections', token)).rejects.toThrow('cannot go through a host');
    await api('kept');
    await expect(reacher.api('DELETE', '/hosts/kept')).rejects.toThrow('Connections go through kept: kept');
  });

  test('one team file adds a host and a connection through it, and the export has both', async () => {
    const yaml = `
connections: [{name: filed, origin: 'http://127.0.0.1:9', via: filed-host}]
hosts: [{name: filed-host, address: 127.0.0.1}]`;
    await reacher.api('POST', '/apply', { yaml });
    expect((await reacher.cli('export')).stdout).toContain('via: filed-host');
  });
});
