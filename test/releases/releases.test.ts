// Each pair of files here was written by a release, with record.ts, and is never changed. Its keys guard nothing else.
import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { describe, expect, onTestFinished, test } from 'vitest';
import { authenticator } from '../support/authenticator.ts';
import { launch } from '../support/launch.ts';
import { scratchDir, startUpstream } from '../support/loopback.ts';
import { postgresSettings, STORES, startReacher } from '../support/reacher.ts';
import { createVisitor } from '../support/visitor.ts';

const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const releases = readdirSync(here('.')).flatMap((name) => /^(.+)\.json$/.exec(name)?.[1] ?? []);

describe.each(releases)('the backup of release %s', (release) => {
  const { masterKey, port, member, personal, secret, totp, answers, audit } = JSON.parse(
    readFileSync(here(`${release}.json`)),
  );

  test.each(STORES)('restores whole into the %s store', async (store) => {
    const env = { ...(store === 'postgres' && (await postgresSettings())), REACHER_MASTER_KEY: masterKey };
    const dir = scratchDir();
    expect(await launch(['restore', here(`${release}.jsonl.gz`)], { dir, env }).exited).toMatchObject({ code: 0 });
    const [reacher, api] = [await startReacher({ store, dir, env }), await startUpstream(undefined, undefined, port)];
    onTestFinished(() => Promise.all([reacher.stop(), api.stop()]));

    for (const [path, answer] of Object.entries(answers)) {
      expect(await reacher.api('GET', path), path).toMatchObject(answer);
    }
    expect((await reacher.api('GET', '/audit?limit=1000')).slice(-audit.length)).toMatchObject(audit);

    const lasts = new Date(personal.expiresAt) > new Date();
    const { token } = lasts ? personal : await reacher.api('POST', '/tokens', { member });
    const get = (path) => reacher.call(token, 'fetch_external', { url: api.origin + path });
    expect([(await get('/')).status, (await get('/admin/x')).code]).toEqual([200, 'denied']);
    expect(api.requests).toMatchObject([{ headers: { authorization: `Bearer ${secret}`, 'x-team': 'dev' } }]);

    const visitor = createVisitor(reacher.url);
    const code = authenticator(`secret=${totp}`).code(1);
    expect((await visitor.submit(await visitor.signIn(member), { code })).url.pathname).toBe('/');
    expect(await reacher.api('POST', '/audit/verify')).toMatchObject({ ok: true });
  });
});
