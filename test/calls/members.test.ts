import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { sendJson, startUpstream } from '../support/loopback.ts';
import { STORES, startReacher } from '../support/reacher.ts';

const SECRETS = {
  first: 'planted/secret+of=the"first',
  second: 'planted-secret-of-the-second',
  shared: 'planted-secret-for-all',
};

function echo({ url, headers }, response) {
  const seen = headers.authorization ?? '';
  if (url === '/redirect')
    return response.writeHead(302, { location: `https://elsewhere.example/?t=${encodeURIComponent(seen)}` }).end();
  const body = {
    seen,
    [seen]: 1,
    base64: Buffer.from(`x${seen}`).toString('base64'),
    encoded: encodeURIComponent(seen),
  };
  return sendJson(response, body, url === '/fail' ? 500 : 200, { 'x-seen': seen });
}

describe.each(STORES)('a team on the %s store', (store) => {
  let reacher, api, first, second, third;
  const get = (member, path = '/', more = {}) => member.call('fetch_external', { url: api.origin + path, ...more });
  const run = async (line, input) => {
    const result = await reacher.cli(line, { input });
    expect(result, result.stderr).toMatchObject({ code: 0 });
    return result.stdout;
  };

  beforeAll(async () => {
    api = await startUpstream(echo);
    reacher = await startReacher({ store, env: { LOG_LEVEL: 'debug' } });
    first = await reacher.member('first@example.com', { groups: ['dev'] });
    second = await reacher.member('second@example.com', { groups: ['dev'] });
    third = await reacher.member('third@example.com', { role: 'admin' });
    expect(await run(`connection add api --origin ${api.origin}`)).toContain('reacher rule add allow');
    await run(`credential set api --member ${first.email}`, `${SECRETS.first}\r\n`);
    await run(`credential set api --member ${second.email}`, SECRETS.second);
    await run('rule add allow --group dev --connection api');
  });
  afterAll(() => Promise.all([reacher.stop(), api.stop()]));

  test("each request carries its own member's token, over the caller's header", async () => {
    await Promise.all([get(first, '/1', { headers: { AUTHORIZATION: 'Bearer mine' } }), get(second, '/2')]);
    expect(Object.fromEntries(api.requests.map(({ url, headers }) => [url, headers.authorization]))).toEqual({
      '/1': `Bearer ${SECRETS.first}`,
      '/2': `Bearer ${SECRETS.second}`,
    });
  });

  test('a member without a rule is refused, admin or not, and the upstream sees nothing', async () => {
    expect(await get(third, '/3')).toMatchObject({
      success: false,
      error: 'Domain not allowed',
      url: `${api.origin}/3`,
      hostname: '127.0.0.1',
    });
    expect(api.requests.map(({ url }) => url)).not.toContain('/3');
  });

  test('a change by the CLI applies to the next call', async () => {
    const [id] = (
      await run(`rule add deny --member ${first.email} --connection api --method get --path /private/**`)
    ).split(' ');
    expect(await get(first, '/private/x')).toMatchObject({
      success: false,
      blocked: true,
      matched_rule: expect.stringContaining('/private/**'),
    });
    expect(await get(second, '/private/x')).toMatchObject({ success: true });
    await run(`rule remove ${id}`);
    expect(await get(first, '/private/x')).toMatchObject({ success: true });

    await run(`member edit ${third.email} --group dev`);
    expect(await get(third)).toMatchObject({ code: 'credential_missing' });
    await run('credential set api --shared', SECRETS.shared);
    await get(third);
    await get(second);
    expect(api.requests.slice(-2).map(({ headers }) => headers.authorization)).toEqual([
      `Bearer ${SECRETS.shared}`,
      `Bearer ${SECRETS.second}`,
    ]);
  });

  test('a revoked token stops the very next call', async () => {
    const { email, call } = await reacher.member('leaver@example.com', { groups: ['dev'] });
    expect([await get({ call }), await get({ call })]).toMatchObject([{ success: true }, { success: true }]);
    const [{ id }] = await reacher.api('GET', `/tokens?member=${email}`);
    await reacher.api('DELETE', `/tokens/${id}`);
    await expect(get({ call }, '/revoked')).rejects.toThrow(/^401/);
    expect(api.requests.map(({ url }) => url)).not.toContain('/revoked');
  });

  test('an ask runs nothing', async () => {
    await reacher.rule('ask', { everyone: true, connection: 'api', methods: ['DELETE'] });
    expect(await get(first, '/asked', { method: 'DELETE' })).toMatchObject({
      success: false,
      code: 'approval_required',
    });
    expect(api.requests.map(({ url }) => url)).not.toContain('/asked');
  });

  test('60 overlapping calls are all answered and all audited', async () => {
    const paths = Array.from({ length: 60 }, (_, i) => `/many/${i}`);
    const results = await Promise.all(paths.map((path, i) => get(i % 2 ? first : second, path)));
    expect(results.map(({ url }) => url)).toEqual(paths.map((path) => api.origin + path));
    const rows = (await reacher.api('GET', '/audit?limit=1000')).filter(({ detail }) =>
      detail.input?.url?.includes('/many/'),
    );
    expect(new Set(rows.map(({ callId }) => callId)).size).toBe(60);
    expect(rows.filter(({ outcome, verdict }) => outcome === 'ok' && verdict === 'allow')).toHaveLength(60);
  });

  test('a planted secret is in no result, error, log line, audit row or database file', async () => {
    const results = [];
    for (const member of [first, second, third]) {
      for (const path of ['/', '/fail', '/redirect'])
        results.push(await get(member, path), await get(member, path, { format: 'yaml' }));
    }
    results.push(await get(second, `/?t=${SECRETS.second}`, { method: 'POST', body: { note: SECRETS.second } }));
    expect(results[0]).toMatchObject({
      body: { seen: 'Bearer [REDACTED]' },
      headers: { 'x-seen': 'Bearer [REDACTED]' },
    });

    const listed = [
      await run('audit list --json'),
      await run('credential list --json'),
      await run('connection list --json'),
    ];
    let folder = reacher.dir;
    if (store === 'postgres') {
      await reacher.sql('checkpoint');
      const [{ oid }] = await reacher.sql('select oid from pg_database where datname = current_database()');
      folder = join(process.env.TEST_POSTGRES_DIR, 'base', String(oid));
    }
    await reacher.kill();
    // Postgres may replace its cache of the catalogue at any moment.
    const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter(
      (entry) => entry.isFile() && !entry.name.startsWith('pg_internal.init'),
    );
    const stored = Buffer.concat(files.map(({ parentPath, name }) => readFileSync(join(parentPath, name))));
    expect(stored.includes(first.email)).toBe(true);

    const everything = Buffer.concat([
      stored,
      Buffer.from([JSON.stringify(results), reacher.output(), ...listed].join()),
    ]);
    const alignments = [0, 1, 2].map((skip) =>
      Buffer.from('planted-secret-'.slice(skip, skip + 12)).toString('base64'),
    );
    for (const trace of ['planted', ...alignments, first.token]) expect(everything.includes(trace), trace).toBe(false);
  });
});
