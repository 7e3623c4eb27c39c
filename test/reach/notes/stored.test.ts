import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { scratchDir } from '../../support/loopback.ts';
import { hasPostgres, OWNER, postgresSettings, startReacher } from '../../support/reacher.ts';
import { createVisitor } from '../../support/visitor.ts';

let reacher, owner, ana, bo;
async function person(email, options) {
  const member = await reacher.member(email, options);
  return { ...member, kb: (action, args) => member.call('gist_kb', { action, ...args }) };
}
const newcomer = (options) => person(`${randomUUID()}@example.com`, options);

beforeAll(async () => {
  reacher = await startReacher({ env: { REACHER_APPROVAL_WAIT_SECONDS: '0' } });
  owner = await person(OWNER);
  ana = await person('ana@example.com', { groups: ['ops', 'team'] });
  bo = await person('bo@example.com', { groups: ['ops'] });
});
afterAll(() => reacher.stop());

test('on a fresh install every action works, with the fields that gists have', async () => {
  const { kb, email: author } = await newcomer();
  const time = expect.stringMatching(/^\d{4}-.*Z$/);
  const created = await kb('create', { title: 'Café plan', content: 'one', description: 'Plans' });
  const [common, file] = [{ id: created.id, scope: 'me', author }, 'cc--Café plan'];
  expect(created).toEqual({ success: true, ...common, file, description: 'Plans', created_at: time });
  expect(await kb('append', { title: ' CC--cafe\u0301  PLAN', content: 'two' })).toEqual({
    success: true,
    ...common,
    file,
    updated_at: time,
    revision: '2',
  });
  const about = { ...common, description: 'Plans', created_at: time, updated_at: time };
  expect(await kb('get', { id: created.id })).toEqual({
    success: true,
    ...about,
    revision: '2',
    files: { [file]: 'one\ntwo' },
  });
  expect(await kb('list', { scope: ' Me ' })).toEqual({
    success: true,
    count: 1,
    gists: [{ ...about, files: [file] }],
  });
  expect(await kb('search', { query: 'CAFE', scope: 'me' })).toEqual({
    success: true,
    total: 1,
    matches: [{ ...common, file, snippet: 'one two' }],
  });
  expect(await kb('get', { title: 'plan' })).toMatchObject({ code: 'not_found', hint: `Similar titles: ${file}.` });
  expect(await kb('update', { id: created.id, title: 'Lunch' })).toMatchObject({ file: 'cc--Lunch' });
  expect(await kb('get', { title: 'lunch', query: 'x' })).toMatchObject({
    files: { 'cc--Lunch': 'one\ntwo' },
    note: 'get does not use query.',
  });
  expect(await kb('delete', { title: 'lunch' })).toEqual({ success: true, id: created.id, scope: 'me', deleted: true });
  expect([(await kb('get', { id: created.id })).code, (await kb('list', { scope: 'me' })).count]).toEqual([
    'not_found',
    0,
  ]);
  expect(await kb('create', { title: 'lunch', content: 'again' })).toMatchObject({ success: true });
});

test('what would lose or duplicate something is refused', async () => {
  const { kb } = await newcomer();
  const { id } = await kb('create', { title: 'a', content: 'x' });
  await kb('create', { title: 'b', content: 'é'.repeat(400_000) });
  await kb('update', { id, content: 'y', revision: 1 });
  for (const [action, args, code] of [
    ['create', { title: 'A', content: 'z' }, 'conflict'],
    ['update', { id, title: 'B' }, 'conflict'],
    ['update', { id, content: 'z', revision: '1' }, 'conflict'],
    ['delete', { id, revision: '1' }, 'conflict'],
    ['delete', { id, title: 'b' }, 'not_found'],
    ['delete', { id, scope: 'team' }, 'not_found'],
    ['update', { id, content: ' ' }, 'invalid_input'],
    ['update', { id, content: 'a=[REDACTED]' }, 'invalid_input'],
    ['append', { title: 'b', content: 'é'.repeat(200_000) }, 'too_large'],
    ['create', { title: 'c', content: 'z', scope: 'ops' }, 'not_found'],
    ['create', { title: 'c', content: 'z', scope: 'gists' }, 'not_configured'],
  ]) {
    expect([action, (await kb(action, args)).code]).toEqual([action, code]);
  }
  expect(await kb('get', { id })).toMatchObject({ revision: '2', files: { 'cc--a': 'y' } });
});

test("a colleague's search finds a team note, and names who last changed it", async () => {
  const { id } = await ana.kb('create', { scope: 'team', title: 'Deploys', content: 'Run the zebra migrations.' });
  expect((await bo.kb('search', { query: 'zebra' })).matches).toMatchObject([{ id, scope: 'team', author: ana.email }]);
  await bo.kb('append', { title: 'deploys', content: 'Then feed the okapi.' });
  expect((await ana.kb('search', { query: 'okapi' })).matches).toMatchObject([{ id, author: bo.email }]);
});

test('a title in two scopes needs its scope, and a group named team is not the team', async () => {
  await ana.kb('create', { title: 'Twin', content: 'mine' });
  await ana.kb('create', { title: 'twin', content: 'ours', scope: 'group:team' });
  expect(await ana.kb('append', { title: 'twin', content: 'x' })).toMatchObject({
    code: 'conflict',
    hint: expect.stringContaining('group:team'),
  });
  expect((await ana.kb('get', { title: 'twin', scope: 'me' })).files).toEqual({ 'cc--Twin': 'mine' });
  expect(await bo.kb('get', { title: 'twin' })).toMatchObject({ code: 'not_found' });
});

test('leaving a group ends access at the next call, and removing it loses no note', async () => {
  const cy = await newcomer({ groups: ['lab'] });
  const { id } = await cy.kb('create', { scope: 'lab', title: 'Pager', content: 'narwhal' });
  const sees = async () => [(await cy.kb('search', { query: 'narwhal' })).total, (await cy.kb('get', { id })).success];
  expect(await sees()).toEqual([1, true]);
  await reacher.api('PATCH', `/members/${cy.email}`, { groups: [] });
  expect(await sees()).toEqual([0, false]);
  await reacher.api('DELETE', '/groups/lab');
  await expect(reacher.api('POST', '/groups/lab/notes/release')).rejects.toMatchObject({ status: 404 });
  await reacher.api('PATCH', `/members/${cy.email}`, { groups: ['lab'] });
  expect(await sees()).toEqual([0, false]);
  expect(await cy.kb('list', { scope: 'lab' })).toMatchObject({ error: expect.stringContaining('an earlier group') });
  expect(await reacher.api('GET', '/groups')).toContainEqual(
    expect.objectContaining({ name: 'lab', notesClosed: true }),
  );
  await reacher.cli('note release lab');
  expect(await sees()).toEqual([1, true]);
});

test("a member's own notes are closed to admins, also in the audit log and through a reset", async () => {
  const cy = await newcomer();
  const { id } = await cy.kb('create', { title: 'quokka', content: 'quokka', description: 'quokka' });
  await cy.kb('search', { query: 'quokka' });
  await cy.kb('create', { title: 'quokka', content: 'again' });
  const { token } = await reacher.api('POST', '/tokens', { member: OWNER, admin: true });
  expect(await owner.kb('get', { id })).toMatchObject({ code: 'not_found' });
  for (const who of [token, undefined])
    await expect(reacher.api('GET', `/notes/${id}`, undefined, who)).rejects.toMatchObject({ status: 404 });
  const rows = JSON.stringify(await reacher.api('GET', `/audit?member=${cy.email}`));
  expect([rows.includes('create a note in me'), rows.includes('quokka')]).toEqual([true, false]);

  const { link } = await reacher.api('POST', `/members/${cy.email}/reset`, {}, token);
  const visitor = createVisitor(reacher.url);
  await visitor.join(link);
  expect((await visitor.go(`/notes/${id}`)).status).toBe(404);
  expect((await visitor.go('/notes')).html).toContain('note release');
  expect((await visitor.go('/notes')).html).not.toContain('quokka');
  await expect(reacher.api('POST', `/members/${cy.email}/notes/release`, {}, token)).rejects.toMatchObject({
    status: 403,
  });
  await reacher.cli(`note release ${cy.email}`);
  expect((await visitor.go(`/notes/${id}`)).html).toContain('quokka');
});

test("another admin's reset also ends the member's kept results, which may hold a note", async () => {
  const cy = await newcomer();
  const { id } = await cy.kb('create', { title: 'Long', content: 'numbat\n'.repeat(2_000) });
  const { cursor } = await cy.kb('get', { id, max_chars: 2_000 });
  expect(JSON.stringify(await cy.kb('get', { id, cursor }))).toContain('numbat');
  const admin = await reacher.api('POST', '/tokens', { member: OWNER, admin: true });
  await reacher.api('POST', `/members/${cy.email}/reset`, {}, admin.token);
  const { token } = await reacher.api('POST', '/tokens', { member: cy.email });
  expect(await reacher.call(token, 'gist_kb', { action: 'get', id, cursor })).toMatchObject({ code: 'cursor_expired' });
});

test('a stored secret is refused, and one that a note holds already cannot be read or spelled out', async () => {
  const [cy, secret] = [await newcomer(), 'wombat-5e1f0c7a9b3d'];
  const { id } = await bo.kb('create', { scope: 'team', title: 'Wiki', content: `aardvark ${secret}` });
  await reacher.api('PUT', '/site-logins/wiki', { member: cy.email, site: 'https://wiki.example.com', secret });
  expect(await cy.kb('create', { title: 'a', content: btoa(secret) })).toMatchObject({ code: 'holds_secret' });
  expect(await cy.kb('get', { id })).toMatchObject({ redacted: 1, files: { 'cc--Wiki': 'aardvark [REDACTED]' } });
  expect(await cy.kb('search', { query: 'aardvark' })).toMatchObject({ redacted: 1, total: 1 });
  expect(await cy.kb('search', { query: '5e1f0' })).toMatchObject({ total: 0 });
  await bo.kb('update', { id, title: secret });
  expect((await cy.kb('get', { title: '5e1f0' })).hint).toBe((await cy.kb('get', { title: '5e1f1' })).hint);
});

test.skipIf(!hasPostgres).each([
  ['50 MB', 'bytes = 50000000', /is full/],
  ['500 MB with history', 'kept_bytes = 500000000', /500 MB/],
])('a scope holds %s, and erasing makes room', async (_, filling, error) => {
  const { kb, email } = await newcomer();
  const { id } = await kb('create', { title: 'Large', content: 'x' });
  await reacher.sql(`update notes set ${filling} where id = '${id}'`);
  const another = () => kb('create', { title: 'Another', content: 'x' });
  expect(await another()).toMatchObject({ code: 'too_large', error: expect.stringMatching(error) });
  expect(await kb('list', { scope: 'me' })).toMatchObject({ count: 1 });
  await kb('delete', { id });
  await reacher.api('PATCH', `/members/${email}`, { role: 'admin' });
  const { token } = await reacher.api('POST', '/tokens', { member: email, admin: true });
  await reacher.api('POST', `/notes/${id}/erase`, {}, token);
  expect(await another()).toMatchObject({ success: true });
});

test.skipIf(!hasPostgres)('a scope holds 20,000 notes, and those can still be changed', async () => {
  const { kb, email } = await newcomer();
  const { id } = await kb('create', { title: 'First', content: 'x' });
  await reacher.sql(`insert into notes (id, shelf, revision, bytes, kept_bytes, created_at)
    select gen_random_uuid(), shelf, 1, 1, 1, now() from notes, generate_series(1, 19998) where id = '${id}'`);
  onTestFinished(() => reacher.api('DELETE', `/members/${email}`));
  expect(await kb('create', { title: 'Last', content: 'x' })).toMatchObject({ success: true });
  expect(await kb('create', { title: 'Past', content: 'x' })).toMatchObject({ code: 'too_large' });
  expect(await kb('append', { id, content: 'y' })).toMatchObject({ success: true });
});

test.skipIf(!hasPostgres)(
  'a deleted note is swept with its history after 30 days, unless it was restored',
  async () => {
    const ids = [];
    for (const title of ['Swept', 'Restored']) {
      const { id } = await bo.kb('create', { scope: 'team', title, content: 'x' });
      await bo.kb('delete', { id });
      ids.push(id);
    }
    await reacher.api('POST', `/notes/${ids[1]}/restore`, {});
    const age = (days) => reacher.sql(`update notes set expires_at = expires_at - interval '${days} days'`);
    await age(29);
    expect(await reacher.api('GET', `/notes/${ids[0]}`)).toMatchObject({ deleted: true });
    await age(1);
    await expect(reacher.api('POST', `/notes/${ids[0]}/restore`, {})).rejects.toMatchObject({ status: 404 });
    // A replica sweeps as it starts.
    const replica = await startReacher({ env: reacher.env });
    onTestFinished(() => replica.stop());
    const left = () =>
      reacher.sql(`select distinct note_id from note_revisions where note_id in ('${ids.join("', '")}')`);
    await expect.poll(left, { timeout: 20_000 }).toEqual([{ note_id: ids[1] }]);
  },
);

test('with the switch on, a shared write asks, and reads and own notes do not', async () => {
  await reacher.cli('team --ask-shared-notes on');
  onTestFinished(() => reacher.cli('team --ask-shared-notes off'));
  const write = () => ana.kb('create', { scope: 'ops', title: 'Asked', content: 'pangolin' });
  const asked = await write();
  expect(asked).toMatchObject({ code: 'approval_required' });
  expect(await ana.kb('search', { query: 'pangolin' })).toMatchObject({ total: 0 });
  expect(await ana.kb('create', { title: 'Unasked', content: 'x' })).toMatchObject({ success: true });
  const visitor = createVisitor(reacher.url);
  await visitor.join(ana.link);
  expect((await visitor.go(asked.approval_url)).html).toContain('pangolin');
  await visitor.approve(asked);
  expect(await write()).toMatchObject({ success: true });
  expect(await bo.kb('delete', { title: 'asked' })).toMatchObject({ code: 'approval_required' });
});

test('a pause stops notes too', async () => {
  await reacher.cli('pause');
  onTestFinished(() => reacher.cli('resume'));
  expect(await ana.kb('create', { title: 'Paused', content: 'x' })).toMatchObject({ code: 'paused' });
});

test.skipIf(!hasPostgres)(
  'writes at the same moment on two replicas lose nothing, and history is bounded',
  async () => {
    const replica = await startReacher({ env: reacher.env });
    onTestFinished(() => replica.stop());
    const on = (n, args) =>
      [reacher, replica][n % 2].call([ana, bo][(n >> 1) % 2].token, 'gist_kb', { scope: 'ops', ...args });
    const each = (count, args) => Promise.all(Array.from({ length: count }, (_, n) => on(n, args(n))));
    const created = await each(6, () => ({ action: 'create', title: 'Log', content: 'start' }));
    const [{ id }, ...more] = created.filter(({ success }) => success);
    expect([more, (await on(1, { action: 'search', query: 'line104' })).total]).toEqual([[], 0]);
    await each(105, (n) => ({ action: 'append', id, content: `line${n}` }));
    expect(new Set((await on(1, { action: 'get', id })).files['cc--Log'].split('\n')).size).toBe(106);
    expect((await on(1, { action: 'search', query: 'line104' })).total).toBe(1);
    const updates = await each(6, (n) => ({ action: 'update', id, content: `by ${n}`, revision: '106' }));
    expect(updates.filter(({ success }) => success).length).toBe(1);
    expect((await reacher.api('GET', `/notes/${id}/revisions`)).length).toBe(100);
  },
);

test.skipIf(!hasPostgres)('notes are sealed, come back from a backup, and are not written in a dry run', async () => {
  const { id } = await bo.kb('create', { title: 'tapir', content: 'tapir' });
  const dump = await reacher.sql(
    "select n::text, encode(sealed, 'escape') from notes n join note_revisions on id = note_id",
  );
  expect(JSON.stringify(dump)).toContain(id);
  expect(JSON.stringify(dump)).not.toContain('tapir');

  const [file, dir] = [join(reacher.dir, 'backup'), scratchDir()];
  const env = { ...reacher.env, DATABASE_URL: (await postgresSettings()).DATABASE_URL, DRY_RUN: 'true' };
  await reacher.cli(['backup', file]);
  expect(await reacher.cli(['restore', file], { env, dir })).toMatchObject({ code: 0 });
  const restored = await startReacher({ env, dir });
  onTestFinished(() => restored.stop());
  const kb = (action, args) => restored.call(bo.token, 'gist_kb', { action, title: 'tapir', ...args });
  expect(await kb('delete')).toEqual({ success: true, dry_run: true, would_execute: 'delete a note in me' });
  expect(await kb('get')).toMatchObject({ id, author: bo.email, files: { 'cc--tapir': 'tapir' } });
});

test('the embedded store keeps notes too', async () => {
  const embedded = await startReacher({ store: 'embedded' });
  onTestFinished(() => embedded.stop());
  const { call } = await embedded.member(OWNER);
  const { id } = await call('gist_kb', { action: 'create', scope: 'team', title: 'a', content: 'nul \0 and 😀' });
  await embedded.api('PATCH', `/notes/${id}`, { title: 'b' });
  await call('gist_kb', { action: 'delete', id });
  await embedded.api('POST', `/notes/${id}/restore`, {});
  expect((await call('gist_kb', { action: 'search', query: 'nul' })).matches).toMatchObject([
    { snippet: 'nul \0 and 😀' },
  ]);
});
