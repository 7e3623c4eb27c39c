import { createHmac } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startUpstream } from '../../support/loopback.ts';
import { OWNER } from '../../support/reacher.ts';
import { startTeam } from './team.ts';

const SECRET = 'a signing secret of some length';
let team, slack;
let answer = (response) => response.end('ok');

beforeAll(async () => {
  slack = await startUpstream((_, response) => answer(response));
  const env = { REACHER_APPROVAL_WEBHOOK_URL: `${slack.origin}/hook/s3cret`, REACHER_APPROVAL_WEBHOOK_SECRET: SECRET };
  team = await startTeam({ env, store: 'embedded' });
});
afterAll(() => Promise.all([team.stop(), slack.stop()]));

test("a request is announced once, signed, with the user's text inert and secrets left out", async () => {
  const path = '/<!channel>`<http://a.invalid|here>?x&token=hunter2';
  const asked = await team.admin.post(path, { body: 'the-body' });
  await team.admin.post(path, { body: 'the-body' });
  await team.admin.post('/next');
  await expect.poll(() => slack.requests.some(({ body }) => body.includes('/next'))).toBe(true);
  expect(slack.requests).toHaveLength(2);

  const { url, headers, body } = slack.requests.find((request) => request.body.includes('channel'));
  const digest = createHmac('sha256', SECRET)
    .update(`v0:${headers['x-slack-request-timestamp']}:${body}`)
    .digest('hex');
  expect([url, headers['x-slack-signature']]).toEqual(['/hook/s3cret', `v0=${digest}`]);
  expect(JSON.parse(body).text.split('\n')).toEqual([
    `\`${OWNER}\` needs approval to use \`fetch_external\` on \`api\``,
    `\`POST ${team.api.origin}/&lt;!channel&gt;ˋ&lt;http://a.invalid|here&gt;?x&amp;token=[REDACTED]\` through \`token: personal\``,
    `<${asked.approval_url}|Review the request>`,
  ]);
});

test('a call is asked, approved and run while the webhook hangs, and its failure is logged without the URL', async () => {
  const held = [];
  answer = (response) => void held.push(response);
  await team.admin.decide(await team.admin.post('/hung'), 'approve');
  expect(await team.admin.post('/hung')).toMatchObject({ success: true });
  await expect.poll(() => held.length).toBe(1);
  held[0].destroy();
  await expect.poll(team.reacher.output).toContain('webhook could not be reached');
  expect(team.reacher.output()).not.toContain('s3cret');
});
