import { chromium } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { hasChromium } from '../../support/chromium.ts';
import { freePort } from '../../support/loopback.ts';
import { program } from '../../support/programs.ts';
import { OWNER, startReacher } from '../../support/reacher.ts';
import { browsersOf, browsingMember, startSite } from './fixtures.ts';

describe.skipIf(!hasChromium)("attached to the owner's browser", () => {
  let theirs, reacher, site, owner, port;

  beforeAll(async () => {
    port = await freePort();
    const args = ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1', `--remote-debugging-port=${port}`];
    theirs = await chromium.launchPersistentContext('', { executablePath: program('chromium'), args });
    reacher = await startReacher({ env: { BROWSER_CDP_HOST: 'localhost', BROWSER_CDP_PORT: String(port) } });
    site = await startSite({
      '/': ({ headers }) => `<p>${headers.cookie ?? 'stranger'}</p><a href=${reacher.url}/health>Reacher</a>`,
    });
    await theirs.addCookies([{ name: 'who', value: 'owner', url: site.origin }]);
    for (const origin of [site.origin, reacher.url, `http://127.0.0.1:${port}`]) {
      await reacher.rule('allow', { everyone: true, site: origin });
    }
    owner = await browsingMember(reacher, OWNER);
  });
  afterAll(() => Promise.all([reacher.stop(), site.stop(), theirs.close()]));

  test('the owner drives it, and nobody else does or reaches its port', async () => {
    const command = `open ${site.origin}\nget text p`;
    expect((await owner.browse(command)).stdout).toMatch(/\nwho=owner$/);
    expect(browsersOf(reacher)).toEqual([]);
    const ada = await browsingMember(reacher, 'ada@example.com');
    expect((await ada.browse(command)).stdout).toMatch(/\nstranger$/);
    expect(await ada.browse(`open http://127.0.0.1:${port}/json`)).toMatchObject({ code: 'address_refused' });
  });

  test.each(['eval 1', 'wait --fn true', 'fill p {{secret:a}}', 'open http://127.0.0.1:9'])(
    '%s is refused',
    async (it) => {
      expect(await owner.browse(it)).toMatchObject({ success: false, code: 'denied' });
    },
  );

  test("no command runs on a tab at Reacher's own origin", async () => {
    const atReacher = { success: false, code: 'address_refused', stdout: '' };
    expect(await owner.browse(`open ${reacher.url}`)).toMatchObject(atReacher);
    expect(await owner.browse('click a')).toMatchObject(atReacher);
    for (const command of ['snapshot', 'click body', 'press Enter', 'screenshot', 'get url', 'reload']) {
      expect(await owner.browse(command)).toMatchObject(atReacher);
    }
    expect((await owner.browse('tab')).stdout).toBe('* t1 (a page that is not open to you)');
    expect(await owner.browse(`tab new ${site.origin}`)).toMatchObject({ success: true });
  });

  test('close leaves it running, and its absence is explained', async () => {
    await owner.browse('close');
    expect((await fetch(`http://127.0.0.1:${port}/json/version`)).ok).toBe(true);
    await theirs.close();
    expect(await owner.browse('snapshot')).toMatchObject({
      code: 'browser_failed',
      error: expect.stringMatching(/No browser/),
    });
  });
});
