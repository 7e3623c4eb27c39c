import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { formWith, linkTo, textOf } from '../support/html-form.ts';
import { startUpstream } from '../support/loopback.ts';
import { registerClient } from '../support/oauth.ts';
import { OWNER, startReacher } from '../support/reacher.ts';
import { hasSshd, startSshd } from '../support/sshd.ts';
import { createVisitor } from '../support/visitor.ts';

let reacher, api, admin, member, dev;
const said = ({ html }) => textOf(/<p[^>]* role="status">(.*?)<\/p>/s.exec(html)[1]);
const follow = (page, label) => admin.go(linkTo(page, label));
const fromHome = async (label) => follow(await admin.go('/'), label);

/** Sends a GET form. */
function search(page, label, typed) {
  const { action, fields } = formWith(page, label);
  return admin.go(`${action.pathname}?${new URLSearchParams({ ...fields, ...typed })}`);
}

beforeAll(async () => {
  [reacher, api] = await Promise.all([startReacher(), startUpstream()]);
  [admin, member] = [createVisitor(reacher.url), createVisitor(reacher.url)];
  dev = await reacher.member('dev@example.com');
  await admin.join(reacher.ownerLink);
  await member.join(dev.link);
});
afterAll(() => Promise.all([reacher.stop(), api.stop()]));

test('a refused call leads from one search to a prefilled rule, which the check agrees with', async () => {
  await reacher.api('POST', '/connections', { name: 'prod', origin: `${api.origin}/prod`, auth: 'none' });
  const read = { url: `${api.origin}/prod/status` };
  expect(await dev.call('fetch_external', read)).toMatchObject({ success: false });
  const check = async () => said(await search(await fromHome('Rules'), 'Check', { member: dev.email, ...read }));
  expect(await check()).toMatch(/^Refused/);

  const found = await search(await fromHome('Audit log'), 'Search', { target: 'prod', during: '2h' });
  const row = found.html.split('<tr>').find((it) => it.includes('fetch_external'));
  const form = await follow(await admin.go(/href="([^"]+)"/.exec(row)[1]), 'Make a rule that allows this');
  expect(said(await admin.press(form, 'Add rule'))).toBe(
    'Added: dev@example.com may send GET to /prod/status on prod.',
  );
  expect(await check()).toMatch(/^Allowed/);
  expect(await dev.call('fetch_external', read)).toMatchObject({ success: true });
});

test('a connection added from a preset has its headers and its test', async () => {
  const form = await admin.press(await fromHome('Connections'), 'GitHub');
  const typed = { origin: `${api.origin}/api/v3`, audience: `member:${OWNER}`, private: 'true' };
  const added = await admin.press(form, 'Add connection', typed);
  const stored = await admin.press(added, 'Save', { 'field:token': 'the-owners-own-token' });
  expect(said(await admin.press(stored, 'Test'))).toContain('It works');
  expect(api.requests.at(-1)).toMatchObject({
    url: '/api/v3/user',
    headers: { authorization: 'Bearer the-owners-own-token', accept: 'application/vnd.github+json' },
  });
});

test.skipIf(!hasSshd)('a host is tested and pinned, its changed key is accepted, and its job is stopped', async () => {
  const [sshd, owner] = [await startSshd(), await reacher.member(OWNER)];
  onTestFinished(sshd.stop);
  await sshd.register(reacher, 'web', [owner]);
  await reacher.rule('allow', { member: OWNER, host: 'web' });
  const tested = await admin.press(await fromHome('Hosts'), 'Test');
  expect(said(tested)).toBe(`It works: you log in as ${sshd.login}.`);
  expect(textOf(tested.html)).toContain(sshd.hostKey.fingerprint);

  await sshd.restart({ newHostKey: true });
  const accepted = await admin.press(await admin.press(tested, 'Test the login'), 'Accept the new key');
  expect(said(accepted)).toBe(`Pinned ${sshd.hostKey.fingerprint}.`);

  const { job } = await owner.call('ssh_exec', { hostname: 'web', command: 'sleep 100', wait: 0 });
  const jobs = await fromHome('Jobs');
  expect(said(await admin.press(jobs, 'Stop'))).toBe('Stopping the job on web.');
  await expect.poll(() => reacher.api('GET', '/jobs')).toMatchObject([{ id: job, status: 'stopped' }]);
  expect(said(await admin.press(jobs, 'Stop', { _once: 'anew' }))).toBe('The job on web had ended already.');
});

test('a revoked client and a revoked token are refused at their next call, and no other is', async () => {
  const client = await registerClient(reacher.url, { client_name: 'Editor' });
  const { access_token, refresh_token } = await client.connect(member);
  const spare = await reacher.api('POST', '/tokens', { member: dev.email, name: 'spare' });
  const statuses = () =>
    Promise.all([access_token, spare.token, dev.token].map(async (it) => (await reacher.rpc(it, 'ping')).status));
  async function revoke(name) {
    const page = await member.go('/clients');
    const html = page.html.match(/<tr>.*?<\/tr>/gs).find((row) => row.includes(name));
    expect(said(await member.press({ ...page, html }, 'Revoke'))).toBe('Revoked.');
    return statuses();
  }
  expect(await statuses()).toEqual([200, 200, 200]);
  expect(await revoke('Editor')).toEqual([401, 200, 200]);
  expect(await client.refresh(refresh_token)).toMatchObject({ error: 'invalid_grant' });
  expect(await revoke('spare')).toEqual([401, 401, 200]);
});

test('disabling a member ends their session and their token', async () => {
  const question = await admin.press(await follow(await fromHome('Members'), dev.email), 'Disable…');
  expect((await admin.press(question, 'Disable')).html).toContain('>Enable</button>');
  expect((await member.go('/clients')).url.pathname).toBe('/signin');
  expect((await reacher.rpc(dev.token, 'ping')).status).toBe(401);
});
