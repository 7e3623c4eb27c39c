import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { OWNER, startReacher } from '../../support/reacher.ts';
import { API_KEY, device, startTailscale } from '../../support/tailscale.ts';

let reacher, api, owner;
const status = (args = {}, member = owner) => member.call('tailscale_status', args);
const names = async (args, member) => (await status(args, member)).devices.map(({ name }) => name);
const inDays = (days) => new Date(Date.now() + days * 86_400_000).toISOString();

beforeAll(async () => {
  api = await startTailscale();
  reacher = await startReacher({ env: api.env });
  owner = await reacher.member(OWNER);
});
beforeEach(() => {
  api.outage = 0;
  api.devices = [
    device('web', { tags: ['tag:prod'], addresses: ['100.64.0.1'] }),
    device('db', { tags: ['tag:prod', 'tag:data'], connectedToControl: false, lastSeen: '2026-03-01T10:00:00Z' }),
    device('laptop', { os: 'macOS', connectedToControl: undefined }),
  ];
});
afterAll(() => Promise.all([reacher.stop(), api.stop()]));

test('a device connected to control is online, though it has no lastSeen', async () => {
  const { summary, devices } = await status();
  expect(summary).toEqual({ total: 3, online: 1, offline: 1 });
  expect(devices).toMatchObject([
    { name: 'db', status: 'offline', lastSeen: '2026-03-01T10:00:00Z' },
    { name: 'laptop', status: 'unknown' },
    { name: 'web', hostname: 'web', status: 'online', os: 'linux', ips: ['100.64.0.1'], lastSeen: null, ssh: true },
  ]);
});

test('devices that share a hostname, or a label with a shared-in device, keep distinct names', async () => {
  const sharedIn = { name: 'pi.other.ts.net', isExternal: true, created: '', expires: '0001-01-01T00:00:00Z' };
  api.devices = [device('pi'), device('pi-1', { hostname: 'pi' }), device('pi', sharedIn)];
  const { devices } = await status();
  expect(devices.map(({ name, hostname, warning }) => [name, hostname, warning])).toEqual([
    ['pi', 'pi', undefined],
    ['pi-1', 'pi', undefined],
    ['pi.other.ts.net', 'pi', undefined],
  ]);
});

test("another tailnet's tags are not taken for ours", async () => {
  api.devices = [device('pi', { name: 'pi.other.ts.net', isExternal: true, tags: ['tag:prod'] })];
  expect((await status()).devices).toMatchObject([{ tags: [] }]);
});

test.each([
  [{ filter: ' WEB ' }, ['web']],
  [{ filter: 'macos' }, ['laptop']],
  [{ filter: 'Tag: Prod' }, ['db', 'web']],
  [{ filter: 'tag:pro' }, []],
  [{ filter: 'ts.net' }, []],
  [{ filter: '100.64.0.1' }, ['web']],
  [{ filter: 'prod', online: 'False' }, ['db']],
  [{ filter: '', online: true }, ['web']],
])('%j lists %j', async (args, expected) => {
  expect(await names(args)).toEqual(expected);
});

test('a key that is about to expire, or has, brings a warning', async () => {
  const [soon, past] = [inDays(3), inDays(-3)];
  api.devices = [
    device('a', { expires: soon }),
    device('b', { expires: past }),
    device('c', { expires: past, keyExpiryDisabled: true }),
    device('d', { expires: inDays(30) }),
  ];
  expect((await status()).devices.map(({ warning }) => warning)).toEqual([
    `Its key expires on ${soon.slice(0, 10)}`,
    `Its key expired on ${past.slice(0, 10)}`,
    undefined,
    undefined,
  ]);
});

test("Reacher's own device is left out, also once it has been renumbered", async () => {
  api.devices = [device('reacher'), device('reacher-1', { hostname: 'Reacher' }), device('web')];
  expect(await names()).toEqual(['web']);
});

test('a member sees and counts only what a rule opens, and an admin sees all', async () => {
  const member = await reacher.member('member@example.com');
  const admin = await reacher.member('admin@example.com', { role: 'admin' });
  expect(await status({}, member)).toMatchObject({ summary: { total: 0 }, devices: [] });
  await reacher.rule('allow', { member: member.email, host: 'tag:prod' });
  await reacher.rule('deny', { member: member.email, host: 'db' });
  expect(await status({}, member)).toMatchObject({ summary: { total: 1 }, devices: [{ name: 'web', ssh: true }] });
  expect((await status({}, admin)).devices.map(({ ssh }) => ssh)).toEqual([false, false, false]);
});

test.each([
  [401, 'credential_rejected', /expired.*TAILSCALE_API_KEY/],
  [403, 'credential_rejected', /may not list devices/],
  [503, 'unavailable', /Try again/],
  [404, 'unavailable', /TAILSCALE_API_URL/],
  [200, 'bad_reply', /TAILNET_PROVIDER/],
])('a %i from the API is %s, and the key that it echoes shows nowhere', async (outage, code, hint) => {
  api.outage = outage;
  const result = await status();
  expect(result).toMatchObject({ success: false, code, hint: expect.stringMatching(hint), hosts: [] });
  expect(JSON.stringify([result, await reacher.api('GET', '/audit?limit=1'), reacher.output()])).not.toContain(API_KEY);
});

test('the key is scrubbed from the list', async () => {
  api.devices = [device('odd', { hostname: API_KEY })];
  expect((await status()).devices[0].hostname).toBe('[REDACTED]');
});

test('5,000 devices give their summary, and pages that join to the whole', async () => {
  api.devices = Array.from({ length: 5_000 }, (_, i) => device(`node-${i}`, { connectedToControl: i % 5 > 0 }));
  api.requests.length = 0;
  const pages = [await status({ max_chars: 120_000 })];
  expect(pages[0].summary).toEqual({ total: 5_000, online: 4_000, offline: 1_000 });
  while (pages.at(-1).cursor && pages.length < 20) {
    pages.push(await status({ max_chars: 120_000, cursor: pages.at(-1).cursor }));
  }
  expect(new Set(pages.flatMap(({ devices }) => devices.map(({ name }) => name))).size).toBe(5_000);
  expect(api.requests).toHaveLength(1);
});

test("a member's registered hosts are listed, apart from devices of the same name, also while the API is down", async () => {
  const member = await reacher.member('hosts@example.com');
  for (const name of ['mine', 'theirs']) await reacher.api('POST', '/hosts', { name, address: `${name}.invalid` });
  await reacher.rule('allow', { member: member.email, host: 'mine' });
  const hosts = [{ name: 'mine', address: 'mine.invalid', ssh: true }];
  api.devices = [device('mine')];
  expect(await status({}, member)).toMatchObject({ success: true, hosts, devices: [] });
  expect(await names()).toEqual(['mine.tail0000.ts.net']);
  api.outage = 503;
  expect(await status({}, member)).toMatchObject({ success: false, hosts });
});
