import axe from 'axe-core';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { hasChromium, launchChromium } from '../support/chromium.ts';
import { hasSshd } from '../support/sshd.ts';
import { furnishedTeam } from './furnished.ts';

const HOSTILE = `"'></textarea></pre><img id=hostile src=x onerror=alert(1)>`;

describe.skipIf(!hasChromium)('every page, with hostile text in every field', () => {
  let team, browser;

  beforeAll(async () => {
    [team, browser] = await Promise.all([furnishedTeam(HOSTILE), launchChromium()]);
  });
  afterAll(() => Promise.all([team.stop(), browser.close()]));

  test.each([
    ['light', 1280],
    ['dark', 375],
  ])(
    'is text only, accessible, and fits a %s window %i wide',
    async (colorScheme, width) => {
      const context = await browser.newContext({ colorScheme, viewport: { width, height: 800 } });
      await context.addCookies(
        [...team.admin.cookies].map(([name, value]) => ({ name, value, url: team.reacher.url })),
      );
      const page = await context.newPage();
      const [foreign, blocked] = [[], []];
      page.on('request', (request) => request.url().startsWith(team.reacher.url) || foreign.push(request.url()));
      page.on(
        'console',
        (message) => message.text().includes('Content Security Policy') && blocked.push(message.text()),
      );
      const shown = [];

      for (const path of [...team.pages, '/signin', '/no-such-page']) {
        const response = await page.goto(team.reacher.url + path);
        expect(response.status(), path).toBeLessThan(500);
        expect(response.headers()['content-security-policy'], path).toMatch(/^default-src 'none';(?!.*unsafe)/);
        expect([await page.locator('#hostile, script').count(), blocked, foreign], path).toEqual([0, [], []]);
        expect(await page.evaluate('document.documentElement.scrollWidth'), path).toBeLessThanOrEqual(width);
        if ((await page.locator('main').innerText()).includes('<img id=hostile')) shown.push(path);

        await page.evaluate(axe.source);
        const { violations } = await page.evaluate(`axe.run({ resultTypes: ['violations'], preload: false })`);
        const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
        expect(
          serious.map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
          path,
        ).toEqual([]);
      }
      expect(shown.length).toBeGreaterThan(8);
      expect(shown).toEqual(expect.arrayContaining([`/consent/${team.ids.consent}`, ...(hasSshd ? ['/jobs'] : [])]));
    },
    300_000,
  );
});
