// Each pair of files here was written by a release, with record.ts, and is never changed. Its keys guard nothing else.
import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { describe, expect, onTestFinished, test } from 'vitest';
import { authenticator } from '../support/authenticator.ts';
import { hasChromium } from '../support/chromium.ts';
import { runCli } from '../support/launch.ts';
import { scratchDir, startUpstream } from '../support/loopback.ts';
import { postgresSettings, STORES, startReacher } from '../support/reacher.ts';
import { createVisitor } from '../support/visitor.ts';

const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const FORM = '<form method=post><input name=password type=password><input name=code><button>Go</button></form>';
const showForm = (_, response) => response.writeHead(200, { 'content-type': 'text/html' }).end(FORM);
const releases = readdirSync(here('.')).flatMap((name) => /^(.+)\.json$/.exec(name)?.[1] ?? []);

describe.each(releases)('the backup of release %s', (release) => {
  // An earlier release lacks the facts about what it could not store.
  const { masterKey, port, member, personal, secret, totp, answers, audit, site, routed, ownNote } = JSON.parse(
    readFileSync(here(`${release}.json`)),
  );

  test.each(STORES)('restores whole into the %s store', async (store) => {
    const env = { ...(store === 'postgres' && (await postgresSettings())), REACHER_MASTER_KEY: masterKey };
    const dir = scratchDir();
    expect(await runCli(['restore', here(`${release}.jsonl.gz`)], { dir, env })).toMatchObject({ code: 0 });
    const [reacher, api] = [await startReacher({ store, dir, env }), await startUpstream(showForm, undefined, port)];
    onTestFinished(() => Promise.all([reacher.stop(), api.stop()]));

    for (const [path, answer] of Object.entries(answers)) {
      expect(await reacher.api('GET', path), path).toMatchObject(answer);
    }
    expect((await reacher.api('GET', '/audit?limit=1000')).slice(-audit.length)).toMatchObject(audit);
    if (answers['/pause']) await reacher.api('POST', '/resume');

    const lasts = new Date(personal.expiresAt) > new Date();
    const { token } = lasts ? personal : await reacher.api('POST', '/tokens', { member });
    const get = (path) => reacher.call(token, 'fetch_external', { url: api.origin + path });
    expect([(await get('/')).status, (await get('/admin/x')).code]).toEqual([200, 'denied']);
    expect(api.requests).toMatchObject([{ headers: { authorization: `Bearer ${secret}`, 'x-team': 'dev' } }]);

    if (ownNote) expect(await reacher.call(token, 'gist_kb', { action: 'get', title: 'mine' })).toMatchObject(ownNote);
    if (routed) {
      // Nothing listens for its host. To get that far, the request must count as a read and have its credential.
      const failure = await reacher.call(token, 'fetch_external', { url: routed, method: 'POST' });
      expect(failure).toMatchObject({ code: 'connection_refused', error: expect.stringContaining('hop web') });
    }
    if (site && hasChromium && store === STORES[0]) {
      const fills = 'fill [name=password] {{secret:wiki}}\nfill [name=code] {{totp:wiki}}';
      await reacher.call(token, 'browser', { command: `open ${api.origin}\n${fills}\npress Enter\nget url` });
      const { headers, body } = api.requests.find(({ method }) => method === 'POST');
      const codes = [0, -1, -2].map(authenticator(`secret=${site.seed}`).code);
      expect(codes.map((code) => `password=${site.password}&code=${code}`)).toContain(String(body));
      expect(headers.cookie).toBe(site.cookie);
    }

    const visitor = createVisitor(reacher.url);
    const code = authenticator(`secret=${totp}`).code(1);
    expect((await visitor.submit(await visitor.signIn(member), { code })).url.pathname).toBe('/');
    expect(await reacher.api('POST', '/audit/verify')).toMatchObject({ ok: true });
  });
});
