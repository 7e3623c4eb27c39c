import { hash, randomBytes } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { buildLog } from '../calls/shape/formats.ts';
import { openConnection } from '../reach/http/support.ts';
import { startUpstream } from '../support/loopback.ts';
import { OWNER, startReacher } from '../support/reacher.ts';
import { startGitea } from './gitea.ts';
import { startMinio } from './minio.ts';
import { tally } from './tally.ts';

const build = randomBytes(30_000_000);
const job = tally('Large replies and files');
let gitea, minio, builds, reacher, owner;

/** One call, which must succeed in under 3 KB. */
async function small(url, args) {
  const result = await owner.call('fetch_external', { url, ...args });
  expect([result.error, result.truncated]).toEqual([undefined, undefined]);
  expect(JSON.stringify(result).length).toBeLessThan(3_000);
  return result;
}

beforeAll(async () => {
  [gitea, minio, builds, reacher] = await Promise.all([
    startGitea({ username: 'ada', password: 'a long enough password' }),
    startMinio(),
    startUpstream((_, response) => response.end(build)),
    startReacher(),
  ]);
  await gitea.api('POST', '/user/repos', { name: 'ops', private: true, auto_init: true, default_branch: 'main' });
  await gitea.api('POST', '/repos/ada/ops/contents/ci/build.log', { content: btoa(buildLog()) });
  await openConnection(reacher, 'gitea', { origin: gitea.origin }, gitea.token);
  await openConnection(reacher, 'minio', minio.connection, minio.secret);
  await openConnection(reacher, 'builds', { origin: builds.origin, auth: 'none' });
  owner = await reacher.member(OWNER);
  job.watch(reacher);
});
afterAll(() => Promise.all([gitea, minio, builds, reacher].map((it) => it?.stop())));

test.each([
  ['raw/ci/build.log', {}],
  ['archive/main.zip', { entry: 'build.log' }],
  ['archive/main.tar.gz', { entry: 'ci/build.log' }],
])("the failure in Gitea's %s is one call away", async (path, args) => {
  const { body } = await small(`${gitea.origin}/api/v1/repos/ada/ops/${path}`, { ...args, find: 'fail' });
  expect(body).toMatch(/^6000:FAIL/);
});

test("so is an operation of Gitea's OpenAPI document", async () => {
  const { body } = await small(`${gitea.origin}/swagger.v1.json`, { find: 'POST /repos/{owner}/{repo}/issues' });
  expect(body.operations).toMatchObject([{ body: { 'title (required)': expect.stringContaining('string') } }]);
});

test("30 MB go to MinIO, and from there to an attachment of Gitea's, unchanged", async () => {
  const key = `${minio.origin}/builds/v1+b5.bin.zip`;
  await small(`${minio.origin}/builds`, { method: 'PUT' });
  await small(key, { method: 'PUT', file: (await small(builds.origin, { save: true })).file });
  const { file, sha256 } = await small(key, { save: true });
  expect(sha256).toBe(hash('sha256', build));

  const { id } = await gitea.api('POST', '/repos/ada/ops/releases', { tag_name: 'v1' });
  const form = { method: 'POST', headers: { 'content-type': 'multipart/form-data' }, body: { attachment: { file } } };
  const { body } = await small(`${gitea.origin}/api/v1/repos/ada/ops/releases/${id}/assets`, form);
  expect(body).toMatchObject({ name: 'v1+b5.bin.zip', size: build.length });
  expect(await small(body.browser_download_url, { save: true })).toMatchObject({ sha256 });
});
