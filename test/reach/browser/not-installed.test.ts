import { expect, test } from 'vitest';
import { createBrowserDriver } from '../../../server/reach/browser/driver.ts';

test('without a Chromium, the description and a call both say how to install one', async () => {
  const driver = createBrowserDriver({ findExecutable: () => undefined });
  const access = { member: { id: 'ada', owner: false }, rules: [] };
  expect(driver.describe(access)).toContain('apt-get install chromium');
  await expect(driver.resolve({ command: 'snapshot', session: 'default' }, { access })).rejects.toMatchObject({
    code: 'not_configured',
    hint: expect.stringContaining('apt-get install chromium'),
  });
});
