import { afterAll, beforeAll, expect, test } from 'vitest';
import { startReacher } from '../support/reacher.ts';
import { startGitea } from './gitea.ts';
import { tally } from './tally.ts';

const PASSWORD = 'Tr0ub4dor & three more';
const RUNBOOK = 'Restart the queue before the workers.\n';

const job = tally('A sign-in, an issue and a note');
let gitea, reacher, ada, bob, seed, archive;

async function call(member, tool, args) {
  const result = await reacher.call(member.token, tool, args);
  expect(result.error).toBeUndefined();
  return result;
}
const browse = (...commands) => call(ada, 'browser', { command: commands.join('\n') });

beforeAll(async () => {
  [gitea, reacher] = await Promise.all([
    startGitea({ username: 'ada', password: PASSWORD }),
    startReacher({ ownProcess: true }),
  ]);
  await gitea.api('POST', '/user/repos', { name: 'ops', private: true, auto_init: true, default_branch: 'main' });
  await gitea.api('POST', '/repos/ada/ops/contents/runbook.txt', { content: btoa(RUNBOOK) });
  job.watch(reacher);
  seed = await gitea.enrol();
  await reacher.rule('allow', { everyone: true, site: gitea.origin });
  [ada, bob] = [await reacher.member('ada@example.com'), await reacher.member('bob@example.com')];
  await reacher.api('PUT', '/site-logins/gitea', {
    member: ada.email,
    site: gitea.origin,
    secret: PASSWORD,
    totp: seed,
  });
});
afterAll(() => Promise.all([gitea?.stop(), reacher?.stop()]));

test('a member signs in to Gitea with a password and a one-time code', async () => {
  const asked = await browse(
    `open ${gitea.origin}/user/login`,
    'fill #user_name ada',
    'fill #password {{secret:gitea}}',
    'press Enter',
  );
  expect(asked.url).toBe(`${gitea.origin}/user/two_factor`);
  const { stdout } = await browse('fill #passcode {{totp:gitea}}', 'press Enter', 'get title');
  expect(stdout).toMatch(/Dashboard/);
});

test("downloads a private repository's archive, and reads one file of it", async () => {
  const { files } = await browse(
    `open ${gitea.origin}/ada/ops`,
    'click .js-btn-clone-panel',
    'click a[href$=".zip"]',
    'wait 5000',
  );
  expect(files).toMatchObject([{ name: 'ops-main.zip' }]);
  [archive] = files;
  expect(await call(ada, 'fetch_external', { cursor: archive.file, entry: 'ops/runbook.txt' })).toMatchObject({
    body: RUNBOOK,
  });
});

test('opens an issue with that archive attached', async () => {
  const { url } = await browse(
    `open ${gitea.origin}/ada/ops/issues/new`,
    'fill #issue_title The queue is stuck',
    'fill textarea[name=content] The runbook is attached.',
    `upload .dropzone ${archive.file}`,
    'wait .dz-success',
    'find role button click --name "Create Issue"',
    'wait --url **/issues/1',
  );
  expect(url).toBe(`${gitea.origin}/ada/ops/issues/1`);
  expect(await gitea.api('GET', '/repos/ada/ops/issues/1')).toMatchObject({
    title: 'The queue is stuck',
    body: 'The runbook is attached.',
    assets: [{ name: archive.name, size: archive.size }],
  });
});

test('is still signed in on another replica, once the first has stopped', async () => {
  const first = reacher;
  reacher = await startReacher({ env: first.env, ownProcess: true });
  job.watch(reacher);
  await first.stop();
  const { stdout } = await browse(`open ${gitea.origin}/ada/ops/issues/1`, 'get text h1');
  expect(stdout).toMatch(/\nThe queue is stuck/);
});

test("leaves a team note that a colleague's search finds", async () => {
  await call(ada, 'gist_kb', { action: 'create', scope: 'team', title: 'Stuck queue', content: RUNBOOK });
  expect(JSON.stringify(await call(bob, 'gist_kb', { action: 'search', query: 'workers' }))).toContain('Stuck queue');
});

test('and no secret was in the conversation or the audit log', async () => {
  const seen = JSON.stringify([job.calls, await reacher.api('GET', '/audit?limit=200')]);
  expect(seen).toContain('{{totp:gitea}}');
  expect([PASSWORD, seed].filter((secret) => seen.includes(secret))).toEqual([]);
});
