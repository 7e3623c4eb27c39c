import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { hasChromium, launchChromium } from '../support/chromium.ts';
import { startUpstream } from '../support/loopback.ts';
import { startReacher } from '../support/reacher.ts';
import { PASSWORD } from '../support/visitor.ts';

describe.skipIf(!hasChromium)('without JavaScript or a terminal', () => {
  let reacher, api, browser;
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
    const admin = await join(reacher.ownerLink);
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

    const member = await join(links[0]);
    await follow(member, 'Add your credential for tracker');
    await member.locator('input[type=password]').fill('the-members-own-token');
    await press(member, 'Save');
    await press(member, 'Test');
    await member.getByText('It works').waitFor();
    expect(await member.content()).not.toContain('the-members-own-token');
    await follow(member, 'Clients and tokens');
    await member.getByLabel('What is it for?').fill('script');
    await press(member, 'Create token');
    const token = await member.locator('pre.copy').innerText();
    const call = (args) => reacher.call(token, 'fetch_external', args);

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
});
