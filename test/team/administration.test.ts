import { afterAll, beforeAll, expect, test } from 'vitest';
import { runCli } from '../support/launch.ts';
import { scratchDir } from '../support/loopback.ts';
import { OWNER, startReacher } from '../support/reacher.ts';
import { createVisitor } from '../support/visitor.ts';

const ADMIN = 'admin@example.com';
let reacher, remote;

beforeAll(async () => {
  reacher = await startReacher();
  await createVisitor(reacher.url).join(reacher.ownerLink);
  await reacher.cli(`member add ${ADMIN} --role Admin`);
  const { stdout: token } = await reacher.cli(`token create ${ADMIN} --admin`);
  remote = (line) =>
    runCli(line.split(' '), { dir: scratchDir(), env: { REACHER_URL: reacher.url, REACHER_TOKEN: token } });
  await reacher.api('POST', '/connections', { name: 'api', origin: 'https://api.example' });
});
afterAll(() => reacher.stop());

test('an admin administers from afar, under their own name', async () => {
  expect((await remote('member add New@Example.com --group a,b --group c')).stdout).toMatch(/^http\S+\/invite\/\S+\n$/);
  expect(JSON.parse((await remote('member list --json')).stdout)).toContainEqual(
    expect.objectContaining({ email: 'new@example.com', status: 'invited', groups: ['a', 'b', 'c'] }),
  );
  expect((await reacher.api('GET', '/audit'))[0]).toMatchObject({
    action: 'member.add',
    member: ADMIN,
    target: 'new@example.com',
  });
});

test("no admin can spend a colleague's credentials from afar", async () => {
  const { email, link, token } = await reacher.member('colleague@example.com');
  await createVisitor(reacher.url).join(link);
  await reacher.api('PUT', '/credentials/api', { member: email, secret: 'the-colleagues' });
  expect(await reacher.api('GET', `/tokens?member=${email}`)).toMatchObject([{ createdBy: 'local CLI' }]);
  expect(await remote(`token create ${email}`)).toMatchObject({ code: 1, stdout: '' });
  expect(await remote(`member reset ${OWNER}`)).toMatchObject({ code: 1, stdout: '' });

  await reacher.cli(`member reset ${email}`);
  expect(await reacher.api('GET', `/credentials?member=${email}`)).toHaveLength(1);
  expect((await remote(`member reset ${email}`)).code).toBe(0);
  expect(await reacher.api('GET', `/credentials?member=${email}`)).toEqual([]);
  expect((await createVisitor(reacher.url).signIn(email)).status).toBe(401);
  expect((await reacher.rpc(token, 'ping')).status).toBe(401);
});

test.each([`disable ${OWNER}`, `remove ${OWNER}`, `edit ${OWNER} --role member`])(
  'the last admin stays: member %s',
  async (line) => {
    expect(await reacher.cli(`member ${line}`)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('last admin'),
    });
  },
);

test.each([
  ['rule add allow --connection api', 'exactly one of member, group and everyone'],
  ['rule add allow --everyone --connection api --host x', 'exactly one of connection, host and site'],
  ['rule add allow --everyone --host x --method GET', 'a rule on a host takes no methods'],
  ['rule add allow --everyone --connection nope', 'no connection nope'],
  ['rule add permit --everyone --connection api', 'effect'],
  ['connection add other --origin https://api.example', 'already a connection api'],
  ['connection add other --origin https://b.example --auth magic', 'auth'],
  ['credential set api', '--member EMAIL or --shared'],
  ['member add not-an-address', 'expected an email address'],
  ['rule remove 17', 'no rule 17'],
])('"%s" says what is wrong', async (line, message) => {
  expect(await reacher.cli(line)).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
});

test('a removed connection takes its rules and credentials, so a namesake inherits nothing', async () => {
  await reacher.api('POST', '/connections', { name: 'old', origin: 'https://old.example' });
  await reacher.api('PUT', '/credentials/old', { shared: true, secret: 'for-the-old-one' });
  await reacher.rule('allow', { everyone: true, connection: 'old' });
  await reacher.rule('allow', { everyone: true, connection: 'old' });
  expect(await reacher.api('GET', '/rules')).toHaveLength(1);
  await reacher.cli('connection remove old');
  expect([await reacher.api('GET', '/rules'), await reacher.api('GET', '/credentials')]).toEqual([[], []]);
});

test('the OpenAPI description follows the schemas', async () => {
  const { paths } = await reacher.api('GET', '/openapi.json');
  expect(paths['/members'].post.requestBody.content['application/json'].schema.required).toEqual(['email']);
  expect(paths['/members/{email}'].delete.parameters).toMatchObject([{ name: 'email', in: 'path', required: true }]);
});

test('without a running service the CLI says how to start one', async () => {
  expect(await runCli(['member', 'list'], { dir: scratchDir() })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('reacher serve'),
  });
});
