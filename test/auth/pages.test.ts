import axe from 'axe-core';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { authenticator, recoveryCodesIn } from '../support/authenticator.ts';
import { hasChromium, launchChromium } from '../support/chromium.ts';
import { CLIENT, startIdentityProvider } from '../support/identity-provider.ts';
import { OWNER, startReacher } from '../support/reacher.ts';
import { PASSWORD } from '../support/visitor.ts';

describe.skipIf(!hasChromium)('in a browser', () => {
  let idp, reacher, browser;

  beforeAll(async () => {
    idp = await startIdentityProvider();
    const env = {
      REACHER_OIDC_ISSUER: idp.issuer,
      REACHER_OIDC_CLIENT_ID: CLIENT.id,
      REACHER_OIDC_CLIENT_SECRET: CLIENT.secret,
      REACHER_OIDC_NAME: 'Example SSO',
      REACHER_SIGNIN_DOMAINS: 'example.com',
    };
    [reacher, browser] = await Promise.all([startReacher({ env }), launchChromium()]);
    idp.serve(reacher.url);
  });
  afterAll(() => Promise.all([browser.close(), reacher.stop(), idp.stop()]));

  test('each way in works under the CSP, on pages where axe finds nothing serious', async () => {
    const page = await browser.newPage();
    page.setDefaultTimeout(90_000);
    const blocked = [];
    page.on('console', (message) => /Content.Security.Policy/.test(message.text()) && blocked.push(message.text()));
    const press = (name) => page.getByRole('button', { name, exact: true }).click();
    async function see(name) {
      await page.getByRole('heading', { name, level: 1 }).waitFor();
      await page.waitForLoadState();
      expect(blocked).toEqual([]);
      const { violations } = await page.evaluate(`${axe.source}; axe.run({ preload: false })`);
      expect(violations.filter(({ impact }) => impact === 'serious' || impact === 'critical')).toEqual([]);
    }

    await page.goto(`${reacher.ownerLink}?next=/account`);
    await see('Welcome');
    await page.getByLabel('Choose a password').fill(PASSWORD);
    await page.getByLabel('Repeat it').fill(PASSWORD);
    await press('Set password');
    await page.getByRole('link', { name: 'Set up an authenticator app' }).click();
    await see('Set up a second factor');
    await page.getByLabel('six-digit code').fill(authenticator(await page.content()).code());
    await press('Turn on');
    await see('recovery codes');
    const [recoveryCode] = recoveryCodesIn(await page.content());

    await page.context().clearCookies();
    await page.goto(`${reacher.url}/account`);
    await see('Sign in');
    await page.getByLabel('Email').fill(OWNER);
    await page.getByLabel('Password').fill(PASSWORD);
    await press('Sign in');
    await see('Enter your code');
    await page.getByLabel('Code').fill(recoveryCode);
    await press('Continue');
    await see('Account');
    expect(await page.textContent('main')).toContain('9 recovery codes left');

    idp.as('member', { email: 'member@example.com' });
    await page.goto(`${reacher.url}/signin?next=/account`);
    await press('Continue with Example SSO');
    await see('Account');
    expect(await page.textContent('main')).toContain('You sign in with Example SSO');
  });
});
