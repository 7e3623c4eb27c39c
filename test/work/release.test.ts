import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { buildLog } from '../calls/shape/formats.ts';
import { openConnection } from '../reach/http/support.ts';
import { startHosts } from '../reach/ssh/files/support.ts';
import { startGitea } from './gitea.ts';
import { startMinio } from './minio.ts';
import { tally } from './tally.ts';

const job = tally('A release');
let gitea, minio, team;

/** A call that must succeed in under 3 KB. It is approved if it asks, and `asked` says whether it did. */
async function step(tool, args) {
  const first = await team.admin.call(tool, args);
  const asked = first.code === 'approval_required';
  if (asked) await team.admin.decide(first, 'approve');
  const result = asked ? await team.admin.call(tool, args) : first;
  expect([result.error, result.truncated]).toEqual([undefined, undefined]);
  expect(JSON.stringify(result).length).toBeLessThan(3_000);
  return { ...result, asked };
}
const fetch = (url, args) => step('fetch_external', { url, ...args });
const ssh = (args) => step('ssh_exec', { hostname: 'web', ...args });

beforeAll(async () => {
  [gitea, minio, team] = await Promise.all([
    startGitea({ username: 'ada', password: 'a long enough password' }),
    startMinio(),
    startHosts({ web: [{ effect: 'allow', reads: true }, { effect: 'ask' }] }),
  ]);
  await gitea.api('POST', '/user/repos', { name: 'shop', private: true, auto_init: true, default_branch: 'main' });
  for (const [name, text] of Object.entries({ 'build.log': buildLog(), 'app.conf': 'workers=2\nport=80\n' })) {
    await gitea.api('POST', `/repos/ada/shop/contents/${name}`, { content: btoa(text) });
  }
  await gitea.api('POST', '/repos/ada/shop/releases', { tag_name: 'v1' });
  await openConnection(team.reacher, 'gitea', { origin: gitea.origin }, gitea.token);
  await openConnection(team.reacher, 'minio', minio.connection, minio.secret);
  job.watch(team.reacher);
});
afterAll(() => Promise.all([gitea, minio, team].map((it) => it?.stop())));

test('a release goes from Gitea to MinIO to a host, is set up there, and its log comes back', async () => {
  const { file, sha256 } = await fetch(`${gitea.origin}/api/v1/repos/ada/shop/archive/v1.tar.gz`, { save: true });
  expect(await step('fetch_external', { cursor: file, entry: 'app.conf' })).toMatchObject({
    body: 'workers=2\nport=80\n',
  });
  const bucket = `${minio.origin}/releases`;
  await fetch(bucket, { method: 'PUT' });
  await fetch(`${bucket}/v1.tar.gz`, { method: 'PUT', file });
  const stored = await fetch(`${bucket}/v1.tar.gz`, { save: true });

  const path = team.file(undefined, 'v1.tar.gz');
  const cwd = dirname(path);
  expect(await ssh({ path, file: stored.file })).toMatchObject({ asked: true, created: true, sha256 });
  await ssh({ command: 'tar xz', cwd, file: stored.file });
  const { revision, asked } = await ssh({ path: 'shop/app.conf', cwd });
  expect(asked).toBe(false);
  await ssh({ path: 'shop/app.conf', cwd, revision, edit: [{ old: 'port=80', new: 'port=8080' }] });
  expect(readFileSync(`${cwd}/shop/app.conf`, 'utf8')).toBe('workers=2\nport=8080\n');

  const found = await ssh({ path: 'shop/build.log', cwd, find: 'fail' });
  expect(found).toMatchObject({ asked: false, content: expect.stringMatching(/^6000:FAIL/) });
  const log = await ssh({ command: 'cat shop/build.log', cwd, save: true });
  await fetch(`${bucket}/build.log`, { method: 'PUT', file: log.file });
  expect(await fetch(`${bucket}/build.log`, { save: true })).toMatchObject({ sha256: log.sha256 });
});
