import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readConfig } from '../../server/settings/config.ts';
import { launch, runCli } from '../support/launch.ts';
import { scratchDir, startUpstream } from '../support/loopback.ts';
import { OWNER, startReacher } from '../support/reacher.ts';

function dirWith(dotenv) {
  const dir = scratchDir();
  writeFileSync(join(dir, '.env'), dotenv);
  return dir;
}

test.each([
  ['REACHER_RATE_LIMIT=lots', 'REACHER_RATE_LIMIT'],
  ['DRY_RUN=maybe', 'DRY_RUN'],
  ['# comment\nDRY_RUN true', 'line 2: write it as DRY_RUN=value'],
  ['PUBLIC_URL=reacher.example', 'PUBLIC_URL'],
  ['MCP_SECRET=short', 'MCP_SECRET'],
  ['REACHER_MASTER_KEY=c2hvcnQ=', 'REACHER_MASTER_KEY'],
  ['DATABASE_URL=postgres://127.0.0.1:9/x', 'REACHER_MASTER_KEY is required'],
  ['PROXY_ALLOWED_DOMAINS=a.example b.example', 'PROXY_ALLOWED_DOMAINS'],
  ['PROXY_ALLOWED_DOMAINS=*', 'PROXY_ALLOWED_DOMAINS'],
  ['FETCH_EXTERNAL_TOKEN_MAP={"a.example":"A",}', 'FETCH_EXTERNAL_TOKEN_MAP'],
  ['PROXY_ALLOWED_DOMAINS=a.example\nFETCH_EXTERNAL_TOKEN_MAP={"a.example":"A_TOKEN"}', 'A_TOKEN, is not set'],
])('%j stops the start', async (dotenv, message) => {
  expect(await runCli(['serve'], { dir: dirWith(dotenv) })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(message),
  });
});

test('the program itself exits with 1', async () => {
  const refusal = { code: 1, stderr: expect.stringContaining('DRY_RUN') };
  expect(await launch(['serve'], { dir: dirWith('DRY_RUN=maybe') }).exited).toMatchObject(refusal);
});

test('settings that conflict are refused before a database is made', async () => {
  const dir = dirWith('REACHER_PASSWORDS=off');
  expect((await runCli(['serve'], { dir })).stderr).toContain('nobody could sign in');
  expect(readdirSync(dir)).toEqual(['.env']);
});

test('a token for a host that is not listed is named as having no effect', () => {
  const env = { FETCH_EXTERNAL_TOKEN_MAP: '{"a.example":"A_TOKEN"}' };
  expect(readConfig({ dir: scratchDir(), env }).unused).toEqual([expect.stringContaining('a.example, since')]);
});

test("a .env saved on Windows defines read-only connections, whose credentials are the owner's alone", async () => {
  const api = await startUpstream();
  const name = `localhost:${api.port}`;
  const lines = [
    `\ufeffPROXY_ALLOWED_DOMAINS = HTTP://LocalHost:${api.port}/ , *.Example.com,`,
    'FETCH_EXTERNAL_TOKEN_MAP={"LOCALHOST": "API_TOKEN"}',
    'API_TOKEN="from-the-environment"',
    'SSH_BLOCKED_COMMANDS=mkfs, reboot',
    'DRY_RUN=1',
  ];
  const reacher = await startReacher({ dir: dirWith(lines.join('\r\n')) });
  const [owner, guest] = [await reacher.member(OWNER), await reacher.member('guest@example.com')];
  const url = `http://${name}/x`;

  await owner.call('fetch_external', { url });
  await guest.call('fetch_external', { url });
  await reacher.api('PUT', `/credentials/${name}`, { member: guest.email, secret: 'the-guests-own' });
  await guest.call('fetch_external', { url });
  expect(await owner.call('fetch_external', { url, method: 'DELETE' })).toEqual({
    success: true,
    dry_run: true,
    would_execute: `DELETE ${url}`,
  });
  expect(api.requests.map(({ headers }) => headers.authorization)).toEqual([
    'Bearer from-the-environment',
    undefined,
    'Bearer the-guests-own',
  ]);

  expect((await reacher.api('GET', '/connections')).map((it) => it.name)).toEqual([name, '*.example.com']);
  const denies = (await reacher.api('GET', '/rules')).filter(({ effect }) => effect === 'deny');
  expect(denies.map(({ target }) => target.command)).toEqual(['mkfs', 'reboot']);
  await expect(reacher.api('DELETE', `/connections/${name}`)).rejects.toThrow('comes from the environment');

  await reacher.kill();
  writeFileSync(join(reacher.dir, '.env'), '');
  const without = await startReacher({ dir: reacher.dir, env: reacher.env });
  expect(await without.call(owner.token, 'fetch_external', { url })).toMatchObject({ error: 'Domain not allowed' });
  await Promise.all([without.stop(), api.stop()]);
});
