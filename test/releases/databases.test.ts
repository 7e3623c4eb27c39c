// Each set of files in databases/ was written by a release, with record-database.ts, and is never changed.

import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { built } from '../support/launch.ts';
import { startUpstream } from '../support/loopback.ts';
import { sql } from '../support/postgres.ts';
import { hasPostgres, postgresSettings, startReacher } from '../support/reacher.ts';
import { createVisitor } from '../support/visitor.ts';

const here = (name) => fileURLToPath(new URL(`databases/${name}`, import.meta.url));
const releases = readdirSync(here('.')).flatMap((name) => /^(.+)\.json$/.exec(name)?.[1] ?? []);

const { SILENT_MS } = await built('core/job');
const { fragile } = SILENT_MS;

describe.skipIf(!hasPostgres).each(releases)('after release %s was killed at work', (release) => {
  const { masterKey, port, token, cursor, write, approval, jobs, auditRows } = JSON.parse(
    readFileSync(here(`${release}.json`)),
  );
  const teamFile = here(`${release}.yaml`);
  let reacher, api;
  const call = (tool, args) => reacher.call(token, tool, args);

  beforeAll(async () => {
    const env = { ...(await postgresSettings()), REACHER_MASTER_KEY: masterKey, REACHER_APPROVAL_WAIT_SECONDS: '0' };
    await sql(env.DATABASE_URL, String(gunzipSync(readFileSync(here(`${release}.sql.gz`)))));
    // The upgrade comes before anything has expired.
    for (const table of ['jobs', 'kept_results', 'approvals', 'tokens']) {
      await sql(env.DATABASE_URL, `update ${table} set expires_at = now() + interval '1 hour'`);
    }
    await sql(env.DATABASE_URL, "update jobs set seen_at = now() - interval '10 minutes'");
    [reacher, api] = await Promise.all([startReacher({ env }), startUpstream(undefined, undefined, port)]);
    // A new server gives a silent job's holder this long to report.
    SILENT_MS.fragile = 0;
  });
  afterAll(async () => {
    SILENT_MS.fragile = fragile;
    await Promise.all([reacher?.stop(), api?.stop()]);
  });

  test('its database opens, with the audit log whole', async () => {
    expect((await reacher.api('GET', '/audit?limit=1000')).length).toBeGreaterThanOrEqual(auditRows);
    expect(await reacher.api('POST', '/audit/verify')).toMatchObject({ ok: true });
  });

  test('a job that had ended gives its output and exit code', async () => {
    expect(await call('ssh_exec', { job: jobs.ended })).toMatchObject({ stdout: 'finished\n', exitCode: 3 });
  });

  // 1.0.0 kept results whole, for an hour, and the migration to chunks drops them.
  test(`a cursor into a kept result ${release === '1.0.0' ? 'is refused' : 'reads on'}`, async () => {
    expect(await call('fetch_external', { cursor })).toMatchObject(
      release === '1.0.0' ? { code: 'invalid_input' } : { success: true },
    );
    expect(api.requests).toEqual([]);
  });

  test('a request that was waiting is approved, and then runs', async () => {
    const visitor = createVisitor(reacher.url);
    await visitor.join((await reacher.api('POST', '/members/kept@example.com/reset')).link);
    const page = await visitor.go(approval);
    await visitor.submit(page, { decision: 'approve', shown: /name="shown" value="([^"]+)"/.exec(page.html)[1] });
    expect(await call('fetch_external', write)).toMatchObject({ status: 200 });
    expect(api.requests.map(({ body }) => String(body))).toEqual([JSON.stringify(write.body)]);
  });

  test('its team file changes nothing there, and makes the same team on a new server', async () => {
    const fresh = await startReacher();
    onTestFinished(fresh.stop);
    const env = { CREDENTIAL_BILLING: 'recorded-credential' };
    const apply = (server) => server.cli(['apply', teamFile, '--prune'], { env });
    expect(await apply(reacher)).toEqual({ code: 0, stdout: '', stderr: 'No changes.\n' });
    expect(await apply(fresh)).toMatchObject({ code: 0 });
    expect(await fresh.api('GET', '/export')).toEqual(await reacher.api('GET', '/export'));
  });

  test('a job that was running gives what it had printed, and says that its outcome is unknown', async () => {
    const running = async () => (await reacher.api('GET', '/jobs')).find(({ id }) => id === jobs.running).status;
    await expect.poll(running).toBe('lost');
    const lost = { success: false, code: 'connection_lost', stdout: 'halfway\n' };
    expect(await call('ssh_exec', { job: jobs.running })).toMatchObject(lost);
  });
});
