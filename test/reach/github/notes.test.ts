import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { joinPages, readAll } from '../../calls/shape/support.ts';
import { startGithub } from '../../support/github.ts';
import { OWNER, startReacher } from '../../support/reacher.ts';

let reacher, github, owner;
const kb = (action, args = {}) => owner.call('gist_kb', { action, ...args });

beforeAll(async () => {
  github = await startGithub();
  reacher = await startReacher({ env: github.env });
  owner = await reacher.member(OWNER);
});
beforeEach(() => github.reset());
afterAll(() => Promise.all([reacher.stop(), github.stop()]));

test('an entry is created secret, found by its title as people write it, and deleted', async () => {
  const { id, ...created } = await kb('Create', {
    title: 'Café plan.md',
    content: 'one',
    description: 'Plans',
    id: '',
  });
  expect(created).toMatchObject({ success: true, description: 'Plans', file: 'cc--Café plan.md' });
  expect(github.gists.get(id).public).toBe(false);
  expect(await kb('append', { title: ' CC--cafe\u0301  PLAN.md', content: 'two' })).toMatchObject({ id });
  expect((await kb('get', { id: `https://gist.github.com/u/${id}` })).files).toEqual({
    'cc--Café plan.md': 'one\ntwo',
  });
  expect(await kb('get', { title: 'plan' })).toMatchObject({ hint: 'Similar titles: cc--Café plan.md.' });
  expect(await kb('delete', { title: 'café plan.md' })).toEqual({ success: true, id, scope: 'gists', deleted: true });
  expect(github.gists.size).toBe(0);
});

test('list reads every page, and shows only secret gists with the prefix', async () => {
  const { id } = github.add({ 'cc--oldest': 'x' });
  github.add({ 'cc--published': 'x' }, { public: true });
  for (let i = 0; i < 230; i++) github.add({ 'other.txt': 'x' });
  expect(await kb('list')).toMatchObject({ count: 1, gists: [{ id, files: ['cc--oldest'] }] });
});

test('a long entry is read on by its cursor, as it was when first read', async () => {
  const text = 'A line of the note.\n'.repeat(2_000);
  const gist = github.add({ 'cc--long': text });
  const pages = await readAll((cursor) => {
    if (cursor) gist.files['cc--long'] = 'changed';
    return kb('get', { id: gist.id, cursor });
  });
  expect([pages.length, joinPages(pages).files]).toEqual([2, { 'cc--long': text }]);
});

test('an update changes only what it names', async () => {
  const gist = github.add({ 'cc--a': 'old' }, { description: 'Kept' });
  expect(await kb('update', { id: gist.id, content: 'new' })).toMatchObject({ success: true, file: 'cc--a' });
  expect([gist.description, gist.files]).toEqual(['Kept', { 'cc--a': 'new' }]);
  await kb('update', { title: 'a', description: 'Changed' });
  expect([gist.description, gist.files]).toEqual(['Changed', { 'cc--a': 'new' }]);
  await kb('update', { id: gist.id, title: 'b' });
  expect([gist.description, gist.files]).toEqual(['Changed', { 'cc--b': 'new' }]);
});

test('what would lose or duplicate something is refused, and nothing is written', async () => {
  const { id } = github.add({ 'cc--a': 'x' });
  const foreign = github.add({ 'private.txt': 'x' }).id;
  const mixed = github.add({ 'cc--mixed': 'x', 'script.sh': 'x' }).id;
  const pair = github.add({ 'cc--left': 'x', 'cc--right': 'x' }).id;
  for (const title of ['cc--twin', 'cc--Twin']) github.add({ [title]: 'x' });
  const cases = [
    ['update', { id, content: '' }, 'invalid_input'],
    ['update', { id, content: ' \n', description: 'd' }, 'invalid_input'],
    ['update', { id }, 'invalid_input'],
    ['update', { id, title: 'A' }, 'invalid_input'],
    ['update', { content: 'y' }, 'invalid_input'],
    ['delete', { id: '../repos/o/r' }, 'invalid_input'],
    ['get', { id: 'Public' }, 'invalid_input'],
    ['create', { title: 'a/b', content: 'y' }, 'invalid_input'],
    ['update', { id: pair, content: 'y' }, 'invalid_input'],
    ['get', { id: foreign }, 'not_found'],
    ['update', { id: foreign, title: 'z', content: 'y' }, 'not_found'],
    ['delete', { id: foreign }, 'not_found'],
    ['delete', { id, title: 'left' }, 'not_found'],
    ['delete', { id: mixed }, 'conflict'],
    ['delete', { title: 'left' }, 'conflict'],
    ['delete', { id, revision: 'stale' }, 'conflict'],
    ['append', { title: 'twin', content: 'y' }, 'conflict'],
    ['create', { title: 'A', content: 'y' }, 'conflict'],
    ['update', { id, title: 'Left' }, 'conflict'],
  ];
  for (const [action, args, code] of cases) {
    expect([action, args, (await kb(action, args)).code]).toEqual([action, args, code]);
  }
  expect(github.writes()).toEqual([]);
});

test('a revision refuses a write once the entry has changed', async () => {
  const gist = github.add({ 'cc--a': 'one' });
  const first = (await kb('get', { title: 'a' })).revision;
  const { revision } = await kb('update', { title: 'a', content: 'two', revision: first });
  expect((await kb('get', { title: 'a' })).revision).toBe(revision);
  expect(await kb('update', { title: 'a', content: 'lost', revision: first })).toMatchObject({ code: 'conflict' });
  expect(gist.files).toEqual({ 'cc--a': 'two' });
});

test('content that GitHub gives as base64 is not written back that way', async () => {
  const gist = github.add({ 'cc--log': 'a\0b' });
  expect(await kb('append', { id: gist.id, content: 'more' })).toMatchObject({ success: true });
  expect(gist.files).toEqual({ 'cc--log': 'a\0b\nmore' });
});

describe('a file that GitHub truncates', () => {
  const long = `${'é line\n'.repeat(160_000)}end\n`;

  test('is read whole, unsigned, before an append', async () => {
    const gist = github.add({ 'cc--log': long });
    expect(await kb('append', { id: gist.id, content: 'more' })).toMatchObject({ success: true });
    expect(gist.files['cc--log'] === `${long}more`).toBe(true);
    expect(github.raw.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
  });

  test('is never written back from a cut copy', async () => {
    const { id } = github.add({ 'cc--log': long });
    github.rawBytes = 1_200_000;
    expect(await kb('append', { id, content: 'more' })).toMatchObject({ code: 'bad_reply' });
    expect(github.writes()).toEqual([]);
  });
});

describe('search', () => {
  const found = async (query) => (await kb('search', { query })).matches;

  test('ranks titles over contents and all words over some, with the passage as snippet', async () => {
    github.add({ 'cc--postgres-backup': 'Nightly.' });
    github.add({ 'cc--diary': `${'한글 … '.repeat(2_000)}The Postgres BÁCKUP runs at two.` });
    github.add({ 'cc--ports': 'postgres '.repeat(50) });
    github.add({ 'cc--unrelated': 'nothing' });
    const matches = await found('postgres backup');
    expect(matches.map(({ file }) => file)).toEqual(['cc--postgres-backup', 'cc--diary', 'cc--ports']);
    expect(matches[1].snippet).toContain('The Postgres BÁCKUP runs at two.');
  });

  test('repeated, costs one request, and then one more for each entry that changed', async () => {
    const [gist] = ['a', 'b', 'c'].map((title) => github.add({ [`cc--${title}`]: 'alpha' }));
    await found('alpha');
    github.requests.length = 0;
    expect(await found('alpha')).toHaveLength(3);
    expect(github.requests).toMatchObject([{ headers: { 'if-none-match': expect.any(String) } }]);
    gist.files['cc--a'] = 'gamma';
    expect(await found('gamma')).toEqual([{ id: gist.id, scope: 'gists', file: 'cc--a', snippet: 'gamma' }]);
    expect(github.requests).toHaveLength(3);
  });
});
