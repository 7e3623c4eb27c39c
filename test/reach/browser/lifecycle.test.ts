import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { hasChromium } from '../../support/chromium.ts';
import { scratchDir } from '../../support/loopback.ts';
import { program } from '../../support/programs.ts';
import { startReacher } from '../../support/reacher.ts';
import { browsersOf, browsingMember, daemonOf, leftOf, processes, startSite } from './fixtures.ts';

let reacher, site, ada, open;

async function start(env, store) {
  reacher = await startReacher({ env, store });
  await reacher.rule('allow', { everyone: true, site: site.origin });
  ada = await browsingMember(reacher, 'ada@example.com');
}

async function opened(member = ada) {
  expect(await member.browse(open)).toMatchObject({ success: true });
  const [browser] = browsersOf(reacher);
  return { ...browser, daemon: daemonOf(browser) };
}

const isGone = (browser) => expect.poll(() => leftOf(browser), { interval: 300 }).toEqual([]);
const gone = (cause) => ({ success: false, code: 'page_gone', error: expect.stringMatching(cause) });

beforeAll(async () => {
  site = await startSite({
    '/': '<title>Home</title><a href="mailto:a@example.com">Mail</a><a id=tel href="tel:1">Call</a>',
    '/visits': '<script>document.title = document.cookie; document.cookie = "been=here"</script>',
    '/heavy': '<script>held = new Uint8Array(600e6).fill(1)</script>',
    '/hang': () => undefined,
  });
  open = `open ${site.origin}`;
});
afterAll(() => site.stop());

describe.skipIf(!hasChromium)('a browser', () => {
  beforeAll(() => start({ BROWSER_MAX_PER_MEMBER: '1', BROWSER_MAX_SESSIONS: '1', A_SERVER_SECRET: 'not for pages' }));
  afterAll(() => reacher.stop());

  test("has none of the server's environment, and its sandbox unless we are root", async () => {
    const { pid, daemon, args } = await opened();
    expect(args.includes('--no-sandbox')).toBe(process.getuid() === 0);
    for (const it of process.platform === 'linux' ? [pid, daemon] : []) {
      expect(readFileSync(`/proc/${it}/environ`, 'latin1')).not.toMatch(/A_SERVER_SECRET|REACHER_/);
    }
  });

  test('counts against the caps of its member and its server', async () => {
    expect(await ada.browse(open, 'second')).toMatchObject({ code: 'busy', hint: expect.stringContaining('default') });
    const bob = await browsingMember(reacher, 'bob@example.com');
    expect(await bob.browse(open)).toMatchObject({ code: 'busy', error: expect.stringContaining('This server') });
    expect(await bob.browse('close')).toMatchObject({ success: true });
  });

  test.each([
    ['process', ({ pid }) => [pid]],
    ['daemon', ({ daemon }) => [daemon]],
    ['page', ({ pid }) => processes().flatMap((it) => (it.group === pid && /=renderer/.test(it.args) ? it.pid : []))],
  ])('whose %s crashes is cleared away, and the next command says so', async (_, victims) => {
    const browser = await opened();
    for (const pid of victims(browser)) process.kill(pid, 'SIGKILL');
    await isGone(browser);
    expect(await ada.browse('snapshot')).toMatchObject(gone(/crashed/));
  });

  test.each([
    ['disabled', 'PATCH', { disabled: true }],
    ['removed', 'DELETE', undefined],
  ])('ends when its member is %s', async (name, method, body) => {
    const member = await browsingMember(reacher, `${name}@example.com`);
    const browser = await opened(member);
    await reacher.api(method, `/members/${member.email}`, body);
    await isGone(browser);
  });

  test('closes at a pause, and the next command after it says so', async () => {
    const browser = await opened();
    await reacher.cli('pause');
    await isGone(browser).finally(() => reacher.cli('resume'));
    expect(await ada.browse('snapshot')).toMatchObject(gone(/paused/));
  });

  test('does not outlive a shutdown, after which open says that it is a new one', async () => {
    const browser = await opened();
    await reacher.kill();
    await isGone(browser);
    reacher = await startReacher(reacher);
    expect(await reacher.call(ada.token, 'browser', { command: open })).toMatchObject({
      success: true,
      stderr: expect.stringMatching(/new browser.*restarted/),
    });
  });
});

describe.skipIf(!hasChromium)('with other settings', () => {
  afterEach(() => reacher.stop());

  test('an idle browser is closed, and the next command says so, and its cookies come back, also on the embedded store', async () => {
    await start({ BROWSER_IDLE_SECONDS: '1' }, 'embedded');
    expect(await ada.browse(`${open}/visits`)).toMatchObject({ success: true });
    await expect.poll(() => browsersOf(reacher), { interval: 300 }).toEqual([]);
    expect(await ada.browse('snapshot')).toMatchObject(gone(/idle/));
    expect((await ada.browse(`${open}/visits`)).stdout).toMatch(/^been=here/);
  });

  test('a script that never ends, or a page that never arrives, is stopped at the deadline', async () => {
    await start({ BROWSER_COMMAND_SECONDS: '10' });
    expect(await ada.browse('eval while (true) {}')).toMatchObject({ success: false, code: 'timeout' });
    expect(browsersOf(reacher)).toEqual([]);
    expect(await ada.browse('eval 6 * 7')).toMatchObject({ success: true, stdout: '42' });
    expect(await ada.browse(`${open}/hang`)).toMatchObject({ success: false, code: 'timeout' });
    expect(await ada.browse('get url')).toMatchObject({ stdout: 'about:blank' });
    expect(await ada.browse(open)).toMatchObject({ success: true });
  });

  test.skipIf(process.platform !== 'linux')(
    "a page that takes 600 MB is closed under a 2 GB machine's limits",
    async () => {
      await start({ BROWSER_MEMORY_MB: '1024' });
      expect(await ada.browse(open)).toMatchObject({ success: true });
      expect(await ada.browse(`${open}/heavy`)).toMatchObject(gone(/512 MB of memory/));
      expect(browsersOf(reacher)).toEqual([]);
      expect(await ada.browse(open)).toMatchObject({ success: true });
    },
  );

  test('under DRY_RUN pages are opened and read, and nothing is done on them', async () => {
    await start({ DRY_RUN: '1' });
    expect(await ada.browse('eval 1')).toMatchObject({ success: false, code: 'denied' });
    expect(await ada.browse(`${open}\nget title`)).toMatchObject({ stdout: expect.stringMatching(/\nHome$/) });
    expect(await ada.browse('click a')).toEqual({ success: true, dry_run: true, would_execute: 'click a' });
  });

  test('a mailto: or tel: link starts no program', async () => {
    const dir = scratchDir();
    const script = (name, text) => writeFileSync(join(dir, name), `#!/bin/sh\n${text}\n`, { mode: 0o755 });
    for (const name of ['xdg-email', 'xdg-open', 'xdg-settings']) script(name, `touch ${dir}/started`);
    script('browser', `PATH=${dir}:$PATH exec ${program('chromium')} "$@"`);
    await start({ BROWSER_EXECUTABLE: join(dir, 'browser') });
    expect(await ada.browse(`${open}\nclick a:first-of-type`)).toMatchObject({ success: false, code: 'denied' });
    expect(await ada.browse('back\nclick #tel')).toMatchObject({ success: false, code: 'denied' });
    expect(await ada.browse('back\nwait 2000')).toMatchObject({ success: true, url: `${site.origin}/` });
    expect(existsSync(join(dir, 'started'))).toBe(false);
  });

  test('a Chromium that cannot start says why', async () => {
    const broken = join(scratchDir(), 'chromium');
    writeFileSync(broken, '#!/bin/sh\necho "libnss3.so: not found" >&2\n', { mode: 0o755 });
    await start({ BROWSER_EXECUTABLE: broken });
    expect(await ada.browse(open)).toMatchObject({ code: 'browser_failed', error: expect.stringContaining('libnss3') });
  });
});
