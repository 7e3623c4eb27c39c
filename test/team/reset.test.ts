import { expect, onTestFinished, test } from 'vitest';
import { startSite } from '../reach/browser/fixtures.ts';
import { hasChromium } from '../support/chromium.ts';
import { OWNER, startReacher } from '../support/reacher.ts';

test.skipIf(!hasChromium)("a reset by another admin does not hand over the member's signed-in browser", async () => {
  const [reacher, site] = await Promise.all([startReacher(), startSite({ '/': '<h1>Signed in as Ada</h1>' })]);
  onTestFinished(() => Promise.all([reacher.stop(), site.stop()]));
  await reacher.rule('allow', { everyone: true, site: site.origin });
  const ada = await reacher.member('ada@example.com');
  const { token: admin } = await reacher.api('POST', '/tokens', { member: OWNER, admin: true });
  await ada.call('browser', { command: `open ${site.origin}` });
  expect((await ada.call('browser', { command: 'snapshot' })).stdout).toContain('Signed in as Ada');

  await reacher.api('POST', `/members/${ada.email}/reset`, {}, admin);
  const { token } = await reacher.api('POST', '/tokens', { member: ada.email });
  const after = await reacher.call(token, 'browser', { command: 'snapshot' });
  expect(after).toMatchObject({ success: false, error: expect.stringContaining('signed out') });
});
