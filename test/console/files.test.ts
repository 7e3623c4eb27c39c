import { hash, randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startTeam } from '../calls/approvals/team.ts';

let team;
beforeAll(async () => {
  team = await startTeam();
});
afterAll(() => team.stop());

async function upload({ visitor }, name, bytes, token = undefined) {
  const body = new FormData();
  body.set('csrf', token ?? /name="csrf" value="([^"]+)"/.exec((await visitor.go('/files')).html)[1]);
  body.set('file', new File([bytes], name));
  const page = await visitor.go('/files/upload', { method: 'POST', body });
  return { ...page, file: /file_[0-9a-f]{16}/.exec(page.html)?.[0] };
}

function download({ visitor }, file) {
  const cookie = [...visitor.cookies].map((pair) => pair.join('=')).join('; ');
  return fetch(`${team.reacher.url}/files/${file}`, { headers: { cookie } });
}

test('a member puts a file in, takes it out and deletes it, on record, and nobody else can', async () => {
  const [member, bytes] = [await team.person('ann@example.com'), randomBytes(2_000_000)];
  const page = await upload(member, 'résumé <b>.html', bytes);
  expect(page.html).toContain('résumé &lt;b&gt;.html');
  const response = await download(member, page.file);
  expect(Object.fromEntries(response.headers)).toMatchObject({
    'content-type': 'application/octet-stream',
    'content-disposition': "attachment; filename*=UTF-8''r%C3%A9sum%C3%A9%20%3Cb%3E.html",
    'x-content-type-options': 'nosniff',
  });
  expect(hash('sha256', await response.bytes())).toBe(hash('sha256', bytes));

  expect((await download(team.admin, page.file)).status).toBe(404);
  expect((await team.admin.visitor.go('/files')).html).not.toContain(page.file);
  expect((await member.visitor.submit(page, {}, `/files/${page.file}/remove`)).html).toContain('No files');
  const rows = await team.reacher.api('GET', `/audit?target=${page.file}&outcome=ok`);
  expect(rows.map(({ action }) => action)).toEqual(['file.remove', 'file.download', 'file.add']);
});

test('Claude reads an upload without the secret in it, which then stays in', async () => {
  const { file, html } = await upload(team.admin, 'app.env', 'A=1\nKEY=the-stored-secret\n');
  expect(html).toContain('cannot be downloaded');
  expect(await team.admin.call('fetch_external', { cursor: file })).toMatchObject({ body: 'A=1\nKEY=[REDACTED]\n' });
  expect((await download(team.admin, file)).status).toBe(400);
});

test('an upload needs the token of its form', async () => {
  expect(await upload(team.admin, 'a', 'a', 'another')).toMatchObject({ status: 403, file: undefined });
});

test('the CLI puts a file in, takes it out and deletes it, and reaches no other member’s', async () => {
  const { cli, dir } = team.reacher;
  const [from, to, bytes] = [join(dir, 'in.bin'), join(dir, 'out.bin'), randomBytes(21 * 2 ** 20)];
  writeFileSync(from, bytes);
  const file = (await cli(['file', 'add', from])).stdout.trim();
  const listed = JSON.parse((await cli('file list --json')).stdout);
  expect(listed[0]).toMatchObject({ file, name: 'in.bin', sha256: hash('sha256', bytes) });
  expect(await cli(['file', 'download', file, to])).toMatchObject({ code: 0 });
  expect(readFileSync(to).equals(bytes)).toBe(true);
  expect(await cli(['file', 'remove', file])).toMatchObject({ code: 0 });

  const others = await upload(await team.person('cy@example.com'), 'own.txt', 'private');
  for (const id of [file, others.file]) {
    expect(await cli(['file', 'download', id, to])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/no file/),
    });
  }
});
