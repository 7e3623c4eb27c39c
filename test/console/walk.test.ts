import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { hasChromium, launchChromium } from '../support/chromium.ts';
import { startUpstream } from '../support/loopback.ts';
import { registerClient } from '../support/oauth.ts';
import { OWNER, startReacher } from '../support/reacher.ts';
import { hasSshd, startSshd } from '../support/sshd.ts';
import { createVisitor, PASSWORD } from '../support/visitor.ts';

describe.skipIf(!hasChromium)('without JavaScript or a terminal', { timeout: 300_000 }, () => {
  let reacher, api, browser, admin, member, token;
  const call = (args) => reacher.call(token, 'fetch_external', args);
  const press = (page, name) => page.getByRole('button', { name, exact: true }).click();
  const follow = (page, name) => page.getByRole('link', { name, exact: true }).first().click();
  const said = (page) => page.getByRole('status').innerText();

  async function join(link) {
    const page = await (await browser.newContext({ javaScriptEnabled: false })).newPage();
    await page.goto(link);
    await page.getByLabel('Choose a password').fill(PASSWORD);
    await page.getByLabel('Repeat it').fill(PASSWORD);
    await page.keyboard.press('Enter');
    await page.getByText('Your connector URL').waitFor();
    return page;
  }

  beforeAll(async () => {
    [reacher, api, browser] = await Promise.all([startReacher(), startUpstream(), launchChromium()]);
  });
  afterAll(() => Promise.all([reacher.stop(), api.stop(), browser.close()]));

  test("an admin goes from the first link to an invited member's approved call", async () => {
    admin = await join(reacher.ownerLink);
    await follow(admin, 'Invite the team');
    await admin.getByLabel('Email addresses').fill('"Team, Dev" <Dev@example.com>; not-an-address\r\nops@example.com');
    await admin.getByLabel('Groups').fill('dev');
    await press(admin, 'Invite');
    await admin.getByText('Not invited').waitFor();
    const links = await admin.locator('pre.copy').allInnerTexts();
    expect(links).toHaveLength(2);

    await follow(admin, 'Connections');
    await press(admin, 'Another API');
    await admin.getByLabel('Name', { exact: true }).fill('tracker');
    await admin.getByRole('textbox', { name: 'Origin' }).fill(api.origin);
    await admin.getByLabel('Who may use it').selectOption('Group dev');
    await press(admin, 'Add connection');
    expect(await said(admin)).toContain('Group dev must ask to call tracker');

    member = await join(links[0]);
    await follow(member, 'Add your credential for tracker');
    await member.locator('input[type=password]').fill('the-members-own-token');
    await press(member, 'Save');
    await press(member, 'Test');
    await member.getByText('It works').waitFor();
    expect(await member.content()).not.toContain('the-members-own-token');
    await follow(member, 'Clients and tokens');
    await member.getByLabel('What is it for?').fill('script');
    await press(member, 'Create token');
    token = await member.locator('pre.copy').innerText();

    const write = { url: `${api.origin}/issues`, method: 'POST', body: 'pay \u202e01$' };
    await member.goto((await call(write)).approval_url);
    expect(await member.locator('main').innerText()).toContain('pay ‹U+202E›01$');
    expect(api.requests.map(({ method }) => method)).toEqual(['GET']);
    await press(member, 'Approve once');
    expect(await said(member)).toContain('Approved');
    expect(await call(write)).toMatchObject({ success: true });
    expect(api.requests.at(-1)).toMatchObject({
      method: 'POST',
      headers: { authorization: 'Bearer the-members-own-token' },
    });
  });

  test('a refused call leads from one search to a prefilled rule, which the check agrees with', async () => {
    await reacher.api('POST', '/connections', { name: 'prod', origin: `${api.origin}/prod`, auth: 'none' });
    const read = { url: `${api.origin}/prod/status` };
    expect(await call(read)).toMatchObject({ success: false });
    async function check() {
      await admin.goto(`${reacher.url}/rules`);
      await admin.locator('#check').getByLabel('Member').selectOption('dev@example.com');
      await admin.getByLabel('URL').fill(read.url);
      await press(admin, 'Check');
      return said(admin);
    }
    expect(await check()).toMatch(/^Refused/);

    await follow(admin, 'Audit log');
    await admin.getByLabel('Where').fill('prod');
    await admin.getByLabel('Or when').fill('2h');
    await press(admin, 'Search');
    await admin.getByRole('row').filter({ hasText: 'fetch_external' }).getByRole('link').click();
    await follow(admin, 'Make a rule that allows this');
    await press(admin, 'Add rule');
    expect(await said(admin)).toBe('Added: dev@example.com may send GET to /prod/status on prod.');
    expect(await check()).toMatch(/^Allowed/);
    expect(await call(read)).toMatchObject({ success: true });
  });

  test('a connection added from a preset has its headers and its test', async () => {
    await follow(admin, 'Connections');
    await press(admin, 'GitHub');
    await admin.getByRole('textbox', { name: 'Origin' }).fill(`${api.origin}/api/v3`);
    await admin.getByLabel('Who may use it').selectOption(OWNER);
    await admin.getByLabel('Let it reach private addresses').check();
    await press(admin, 'Add connection');
    await admin.locator('input[type=password]').first().fill('the-owners-own-token');
    await admin.keyboard.press('Enter');
    await press(admin, 'Test');
    await admin.getByText('It works').waitFor();
    expect(api.requests.at(-1)).toMatchObject({
      url: '/api/v3/user',
      headers: { authorization: 'Bearer the-owners-own-token', accept: 'application/vnd.github+json' },
    });
  });

  test.skipIf(!hasSshd)(
    'a host is tested and pinned, its changed key is accepted, and its job is stopped',
    async () => {
      const [sshd, owner] = [await startSshd(), await reacher.member(OWNER)];
      onTestFinished(sshd.stop);
      await sshd.register(reacher, 'web', [owner]);
      await reacher.rule('allow', { member: OWNER, host: 'web' });
      await follow(admin, 'Hosts');
      await press(admin, 'Test');
      expect(await said(admin)).toBe(`It works: you log in as ${sshd.login}.`);
      expect(await admin.getByRole('main').innerText()).toContain(sshd.hostKey.fingerprint);

      await sshd.restart({ newHostKey: true });
      await press(admin, 'Test the login');
      await press(admin, 'Accept the new key');
      expect(await said(admin)).toBe(`Pinned ${sshd.hostKey.fingerprint}.`);

      const { job } = await owner.call('ssh_exec', { hostname: 'web', command: 'sleep 100', wait: 0 });
      await follow(admin, 'Jobs');
      await press(admin, 'Stop');
      expect(await said(admin)).toBe('Stopping the job on web.');
      await expect.poll(() => reacher.api('GET', '/jobs')).toMatchObject([{ id: job, status: 'stopped' }]);
    },
  );

  test('a revoked client and a revoked token are refused at their next call, and no other is', async () => {
    const visitor = createVisitor(reacher.url);
    await visitor.signIn('dev@example.com');
    const client = await registerClient(reacher.url, { client_name: 'Editor' });
    const { access_token, refresh_token } = await client.connect(visitor);
    const spare = await reacher.api('POST', '/tokens', { member: 'dev@example.com', name: 'spare' });
    const statuses = () =>
      Promise.all([access_token, spare.token, token].map(async (it) => (await reacher.rpc(it, 'ping')).status));
    async function revoke(hasText) {
      await member.goto(`${reacher.url}/clients`);
      await press(member.getByRole('row').filter({ hasText }), 'Revoke');
      expect(await said(member)).toBe('Revoked.');
      return statuses();
    }
    expect(await statuses()).toEqual([200, 200, 200]);
    expect(await revoke('Editor')).toEqual([401, 200, 200]);
    expect(await client.refresh(refresh_token)).toMatchObject({ error: 'invalid_grant' });
    expect(await revoke('spare')).toEqual([401, 401, 200]);
  });

  test('disabling a member ends their session and their token', async () => {
    await follow(admin, 'Members');
    await follow(admin, 'dev@example.com');
    await press(admin, 'Disable…');
    await press(admin, 'Disable');
    await admin.getByRole('button', { name: 'Enable' }).waitFor();
    await member.reload();
    expect(new URL(member.url()).pathname).toBe('/signin');
    expect((await reacher.rpc(token, 'ping')).status).toBe(401);
  });
});
