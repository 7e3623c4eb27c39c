import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { hasChromium } from '../../support/chromium.ts';
import { scratchDir } from '../../support/loopback.ts';
import { postgresSettings, startReacher } from '../../support/reacher.ts';
import { createVisitor } from '../../support/visitor.ts';
import { startSite } from './fixtures.ts';

const SESSION = 'b7e1c0de5e55104f9a2d77aa';
const PAGES = {
  '/login': '<form method=post action=/session><input name=password type=password></form>',
  '/session': (_, response) => {
    response.setHeader('set-cookie', [`id=${SESSION}; HttpOnly; SameSite=Strict`, 'theme=dark; Max-Age=9999']);
    return `<script>localStorage.who = 'ada';
      indexedDB.open('app', 3).onupgradeneeded = ({ target }) => {
        target.result.createObjectStore('users', { keyPath: 'id' }).put({ id: 1, token: ['kept'] });
        target.transaction.oncomplete = () => document.write('stored');
      }</script>`;
  },
  '/': ({ headers }) => `<p>${headers.cookie?.includes(SESSION) ? 'member' : 'stranger'}</p>
    <pre>${headers.cookie}</pre><script>document.querySelector('p').append(' ', localStorage.who ?? 'nobody')</script>`,
  '/database': `<p>Read</p><script>indexedDB.open('app').onsuccess = ({ target: { result } }) => {
    result.transaction('users').objectStore('users').get(1).onsuccess = ({ target }) =>
      document.body.append('version ', result.version, ' ', target.result.token[0]);
  }</script>`,
  '/remember': '<script>localStorage.seen = location.href</script>',
};

describe.skipIf(!hasChromium)('sign-ins', () => {
  let reacher, site, rule, ada;
  const browse = (command) => reacher.call(ada.token, 'browser', { command });
  const whoAmI = async () => (await browse(`open ${site.origin}\nget text p`)).stdout.split('\n').at(-1);
  const saved = () => reacher.api('GET', '/saved-sign-ins');

  async function signIn() {
    await browse(`open ${site.origin}/login\nfill input {{secret:app}}\npress Enter\nwait --text stored`);
    expect(await saved()).toMatchObject([{ site: site.origin, session: 'default', member: ada.email }]);
  }

  beforeAll(async () => {
    [reacher, site] = await Promise.all([startReacher(), startSite(PAGES)]);
    rule = await reacher.rule('allow', { everyone: true, site: site.origin });
    ada = await reacher.member('ada@example.com');
    await reacher.api('PUT', '/site-logins/app', { member: ada.email, site: site.origin, secret: 'c0rrect-horse' });
  });
  afterAll(() => Promise.all([reacher.stop(), site.stop()]));

  test('come back after a restart, unprinted, with no request to the site and still no scripts', async () => {
    await signIn();
    const [{ usedAt, expiresAt }] = await saved();
    expect(Math.round((Date.parse(expiresAt) - Date.parse(usedAt)) / 86_400_000)).toBe(30);
    await reacher.kill();
    reacher = await startReacher(reacher);
    site.requests.length = 0;
    expect(await browse('open about:blank\neval 1')).toMatchObject({
      code: 'secret_refused',
      stderr: expect.stringMatching(/came back/),
    });
    expect(site.requests).toEqual([]);
    expect((await browse(`open ${site.origin}/database\nwait --text "version 3 kept"`)).success).toBe(true);
    expect(await whoAmI()).toBe('member ada');
    expect(await browse('get text pre')).toMatchObject({
      stdout: expect.stringContaining('id=[REDACTED]'),
      redacted: 1,
    });
    expect((await browse('tab')).stdout.split('\n')).toHaveLength(1);
  });

  test.skipIf(!process.env.TEST_POSTGRES_URL)('are sealed, and only what changed is written', async () => {
    const rows = () => reacher.sql(`select place, encode(sealed, 'escape') as sealed from browser_sign_ins order by 1`);
    const before = await rows();
    expect(JSON.stringify(before)).not.toContain(SESSION);
    await whoAmI();
    expect(await rows()).toEqual(before);
    await browse(`open ${site.origin}/remember`);
    const changed = (await rows()).filter(({ sealed }, index) => sealed !== before[index].sealed);
    expect(changed.map(({ place }) => place)).toEqual([site.origin]);
  });

  test.skipIf(!process.env.TEST_POSTGRES_URL)('come back from a backup, and still with no scripts', async () => {
    const [file, dir] = [join(reacher.dir, 'backup'), scratchDir()];
    const env = { ...reacher.env, DATABASE_URL: (await postgresSettings()).DATABASE_URL };
    await reacher.cli(['backup', file]);
    await reacher.cli(['restore', file], { env, dir });
    const restored = await startReacher({ env, dir });
    onTestFinished(() => restored.stop());
    await restored.sql('update browser_sessions set held_until = now()');
    const command = `open ${site.origin}\nget text p\neval 1`;
    expect(await restored.call(ada.token, 'browser', { command })).toMatchObject({
      code: 'secret_refused',
      stdout: expect.stringMatching(/member ada$/),
    });
  });

  test.skipIf(!process.env.TEST_POSTGRES_URL)("are kept for a member's 20 latest sessions", async () => {
    await reacher.sql(`insert into browser_sign_ins
      select member_id, 'old-' || n, place, sealed, now() - n * interval '1 hour', expires_at
      from browser_sign_ins, generate_series(1, 20) n`);
    await browse(`open ${site.origin}/remember?again`);
    const sessions = (await saved()).map(({ session }) => session);
    expect([sessions.length, sessions.includes('old-20')]).toEqual([20, false]);
    await reacher.sql(`delete from browser_sign_ins where session like 'old-%'`);
  });

  test("are seen and forgotten in the console, and are no other member's to see or forget", async () => {
    const bob = createVisitor(reacher.url);
    await bob.join((await reacher.member('bob@example.com')).link);
    expect((await bob.go('/credentials')).html).toContain('No site has anything saved');
    const fields = { site: site.origin, session: 'default', member: ada.email };
    expect((await bob.submit(await bob.go('/credentials'), fields, '/saved-sign-ins/remove')).status).toBe(404);
    const visitor = createVisitor(reacher.url);
    await visitor.join(new URL(ada.link).pathname);
    expect((await visitor.go('/credentials')).html).toContain('Forget');
    await visitor.submit(await visitor.go('/credentials'), fields, '/saved-sign-ins/remove');
    expect(await browse('get text p')).toMatchObject({ code: 'page_gone', error: expect.stringMatching(/forgotten/) });
    expect([await whoAmI(), await saved()]).toEqual(['stranger nobody', []]);
  });

  test.skipIf(!process.env.TEST_POSTGRES_URL).each([
    ['the next change gives it back', () => browse('tab list')],
    [
      'no change follows',
      async () => {
        // A replica looks for lost sites as it starts, and then each minute.
        const replica = await startReacher({ env: reacher.env });
        onTestFinished(() => replica.stop());
        await expect.poll(saved, { timeout: 20_000 }).toEqual([]);
      },
    ],
  ])('are forgotten when a timed rule runs out and %s', async (_, meanwhile) => {
    await signIn();
    await reacher.sql(`update rules set ends_at = now() - interval '1 second' where id = '${rule.id}'`);
    await meanwhile();
    rule = await reacher.rule('allow', { everyone: true, site: site.origin });
    expect([await saved(), await whoAmI()]).toEqual([[], 'stranger nobody']);
  });

  test.each([
    ['close', () => browse('close')],
    ['the CLI', () => reacher.cli(`saved-sign-in remove ${site.origin} --member ${ada.email}`)],
    [
      'losing the site, even for a moment',
      async () => {
        await reacher.api('DELETE', `/rules/${rule.id}`);
        rule = await reacher.rule('allow', { everyone: true, site: site.origin });
      },
    ],
    [
      'losing the account',
      async () => {
        for (const disabled of [true, false]) await reacher.api('PATCH', `/members/${ada.email}`, { disabled });
        ada.token = (await reacher.api('POST', '/tokens', { member: ada.email })).token;
      },
    ],
  ])('are forgotten by %s', async (_, forget) => {
    await signIn();
    await forget();
    expect([await saved(), await whoAmI()]).toEqual([[], 'stranger nobody']);
  });
});
