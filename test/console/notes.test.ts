import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startReacher } from '../support/reacher.ts';
import { createVisitor } from '../support/visitor.ts';

let reacher, ana, visitor;
const kb = (action, args) => ana.call('gist_kb', { action, ...args });
const contentOf = async (id) => Object.values((await kb('get', { id, max_chars: 120_000 })).files ?? {})[0];

beforeAll(async () => {
  reacher = await startReacher();
  ana = await reacher.member('ana@example.com');
  visitor = createVisitor(reacher.url);
  await visitor.join(ana.link);
});
afterAll(() => reacher.stop());

test('a note written in the console is listed, found, and read by Claude', async () => {
  const fields = { scope: 'team', title: 'Runbook', content: `# Steps\r\nFeed the ibex.\r\n${'é'.repeat(90_000)}` };
  const page = await visitor.submit(await visitor.go('/notes/new'), fields);
  expect(page.html).toContain('<h1>Steps</h1>');
  expect(await contentOf(page.url.pathname.split('/').at(-1))).toBe(fields.content.replaceAll('\r', ''));
  expect((await visitor.go('/notes')).html).toContain('Runbook');
  expect((await visitor.go('/notes?query=IBEX')).html).toContain('Feed the ibex.');
  expect((await visitor.go('/notes?query=ibex&scope=me')).html).toContain('No note holds');
});

test("a note's markup stays text", async () => {
  const content =
    '<script>a()</script> <img src=x> ![i](/signout) [j](javascript:a()) [k](/members) [l](https://a.test/")';
  const { id } = await kb('create', { title: '<b>T', description: '<i>D', content });
  for (const path of [`/notes/${id}`, `/notes/${id}?as=text`, `/notes/${id}/edit`, '/notes?query=script'])
    expect((await visitor.go(path)).html).not.toMatch(
      /<script|<img src=.?(x|\/signout)|<b>|<i>|href="(javascript|\/members)/,
    );
  expect((await visitor.go(`/notes/${id}`)).html).toContain('<a href="https://a.test/%22">l</a>');
});

test('an edit of a note that has changed meanwhile is refused, and shows both texts', async () => {
  const { id } = await kb('create', { title: 'Stale', content: 'first' });
  const form = await visitor.go(`/notes/${id}/edit`);
  await kb('append', { id, content: 'by Claude' });
  const again = await visitor.submit(form, { revision: '1', title: 'Stale', content: 'by hand' });
  expect(again.status).toBe(409);
  expect(again.html).toMatch(/by Claude[\s\S]*name="revision" value="2"[\s\S]*by hand/);
  expect(await contentOf(id)).toBe('first\nby Claude');
  await visitor.submit(again, { revision: '2', title: 'Stale', content: 'by hand' });
  expect(await contentOf(id)).toBe('by hand');
});

test('an earlier revision and a deleted note are restored, and an erased one is gone', async () => {
  const { id } = await kb('create', { title: 'Phoenix', content: 'first words' });
  await kb('update', { id, content: 'second words' });
  const page = await visitor.go(`/notes/${id}?revision=1`);
  expect(page.html).toContain('first words');
  await visitor.submit(page, { from: '1', revision: '2' }, `/notes/${id}/restore`);
  expect(await contentOf(id)).toBe('first words');

  await kb('delete', { id });
  expect((await visitor.go('/notes?deleted=true')).html).toContain('Phoenix');
  await visitor.submit(page, { from: '3', revision: '3' }, `/notes/${id}/restore`);
  expect(await contentOf(id)).toBe('first words');
  expect((await visitor.submit(page, {}, `/notes/${id}/erase`)).status).toBe(409);
  await visitor.submit(page, { revision: '4' }, `/notes/${id}/remove`);
  await visitor.press(await visitor.submit(page, {}, `/notes/${id}/erase`), 'Erase');
  expect((await visitor.go(`/notes/${id}`)).status).toBe(404);
});

test('a person cannot store a secret in a note either', async () => {
  const page = await visitor.submit(await visitor.go('/notes/new'), { scope: 'me', title: 'Key', content: ana.token });
  expect(page.html).toContain('holds one of your stored secrets');
  expect(await kb('get', { title: 'key' })).toMatchObject({ code: 'not_found' });
});

test('the CLI adds, edits, restores and exports notes, each under a name of its own', async () => {
  await reacher.cli('group add ops');
  const add = async (title) =>
    (await reacher.cli(['note', 'add', title, '--scope', 'ops'], { input: title })).stdout.trim();
  const [id, twin] = [await add('a?b'), await add('..'), await add('a*b'), await add('run.sh')].filter(
    (_, n) => n % 2 === 0,
  );
  await reacher.cli(`note edit ${id} --stdin --revision 1`, { input: 'changed\n' });
  expect((await reacher.cli(`note show ${id}`)).stdout).toBe('changed\n');
  expect((await reacher.cli('note search changed')).stdout).toContain(id);
  await reacher.cli(`note restore ${id} --from 1`);
  expect((await reacher.cli(`note history ${id}`)).stdout).toMatch(/^3 +a\?b +local CLI/m);

  const file = join(reacher.dir, 'notes.tar.gz');
  await reacher.cli(`note export ${file} --scope ops`);
  const tar = (...args) => execFileSync('tar', ['-zf', file, ...args], { encoding: 'utf8' });
  expect(tar('-t').trim().split('\n').sort()).toEqual([
    'ops/_..md',
    `ops/a_b ${twin.slice(0, 8)}.md`,
    'ops/a_b.md',
    'ops/run.sh',
  ]);
  expect(tar('-xO', 'ops/a_b.md')).toBe('a?b');
  expect((await visitor.go('/notes/export')).headers.get('content-disposition')).toContain('notes.tar.gz');
});
