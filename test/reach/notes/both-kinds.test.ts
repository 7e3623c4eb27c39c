import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startGithub } from '../../support/github.ts';
import { OWNER, startReacher } from '../../support/reacher.ts';

let reacher, github, owner;
const kb = (action, args) => owner.call('gist_kb', { action, ...args });

beforeAll(async () => {
  github = await startGithub();
  reacher = await startReacher({ env: github.env });
  owner = await reacher.member(OWNER);
  github.add({ 'cc--Shopping': 'Mentions a heron once.', 'cc--Twin': 'x' });
  await kb('create', { scope: 'me', title: 'Heron', content: 'All about it.' });
  await kb('create', { scope: 'team', title: 'Twin', content: 'y' });
});
afterAll(() => Promise.all([reacher.stop(), github.stop()]));

test('without a scope, create goes to gists only for a member who has them', async () => {
  const note = { action: 'create', title: 'New', content: 'x' };
  expect(await owner.call('gist_kb', note)).toMatchObject({ scope: 'gists' });
  expect(await (await reacher.member('ana@example.com')).call('gist_kb', note)).toMatchObject({ scope: 'me' });
});

test('one search ranks both kinds', async () => {
  expect((await kb('search', { query: 'heron' })).matches).toMatchObject([{ scope: 'me' }, { scope: 'gists' }]);
  expect((await kb('search', { query: 'heron shopping' })).matches).toMatchObject([
    { scope: 'gists' },
    { scope: 'me' },
  ]);
});

test('a team note does not catch a write to a gist of the same title', async () => {
  expect(await kb('append', { title: 'twin', content: 'z' })).toMatchObject({ code: 'conflict' });
  expect(await kb('append', { title: 'twin', content: 'z', scope: 'gists' })).toMatchObject({ success: true });
  expect((await kb('get', { title: 'twin', scope: 'team' })).files).toEqual({ 'cc--Twin': 'y' });
});

test('a call with a stored scope sends nothing to GitHub', async () => {
  const before = github.requests.length;
  expect(await kb('get', { scope: 'me', title: 'heron' })).toMatchObject({ success: true });
  expect(await kb('list', { scope: 'team' })).toMatchObject({ count: 1 });
  expect(github.requests.length).toBe(before);
});

test('when a rule denies gists, the stored notes are still listed, and the result says what it lacks', async () => {
  const [{ name }] = await reacher.api('GET', '/connections');
  const { id } = await reacher.rule('deny', { everyone: true, connection: name });
  onTestFinished(() => reacher.api('DELETE', `/rules/${id}`));
  expect(await kb('list')).toMatchObject({
    count: 2,
    incomplete: true,
    note: expect.stringContaining('a rule denies'),
  });
  expect(await kb('list', { scope: 'gists' })).toMatchObject({ code: 'denied' });
});

test("neither a rule check nor an approval tells an admin of a member's own note", async () => {
  const [{ name }] = await reacher.api('GET', '/connections');
  const { id } = await reacher.rule('ask', { everyone: true, connection: name });
  onTestFinished(() => reacher.api('DELETE', `/rules/${id}`));
  const check = (title) =>
    reacher.api('POST', '/rules/check', { member: OWNER, tool: 'gist_kb', arguments: { action: 'get', title } });
  expect(await check('heron')).toEqual(await check('egret'));
  expect(await kb('append', { title: 'heron', content: 'Private.' })).toMatchObject({ success: true, scope: 'me' });
  expect(await reacher.api('GET', '/approvals')).toEqual([]);
});

test('the stored notes are still searched when GitHub is down', async () => {
  await github.stop();
  github.stop = () => {};
  expect(await kb('search', { query: 'heron' })).toMatchObject({ total: 1, incomplete: true });
});
