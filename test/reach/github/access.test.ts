import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from 'vitest';
import { generatePrivateKey } from '../../../server/reach/ssh/private-key.ts';
import { OTHER_TOKEN, startGithub, TOKEN } from '../../support/github.ts';
import { scratchDir } from '../../support/loopback.ts';
import { OWNER, startReacher } from '../../support/reacher.ts';
import { createVisitor } from '../../support/visitor.ts';

let reacher, github, owner;
let members = 0;
const [ownerKey, memberKey] = [await generatePrivateKey(), await generatePrivateKey()];

/** A new member with a GitHub token of their own, and the given rules on the connection. */
async function memberWith(rules, secret = OTHER_TOKEN) {
  const { email, link, call } = await reacher.member(`member${members++}@example.com`);
  const { connection } = github;
  for (const [effect, fields] of rules) await reacher.rule(effect, { member: email, connection, ...fields });
  if (secret) await reacher.api('PUT', `/credentials/${connection}`, { member: email, secret });
  return { email, link, kb: (action, args) => call('gist_kb', { action, ...args }) };
}
const theirs = (files) => github.add(files, { token: OTHER_TOKEN });

beforeAll(async () => {
  github = await startGithub();
  const dir = scratchDir();
  const SSH_KEY_PATH = join(dir, 'key');
  writeFileSync(SSH_KEY_PATH, ownerKey);
  reacher = await startReacher({ dir, env: { ...github.env, SSH_KEY_PATH, REACHER_APPROVAL_WAIT_SECONDS: '0' } });
  owner = await reacher.member(OWNER);
});
beforeEach(() => github.reset());
afterAll(() => Promise.all([reacher.stop(), github.stop()]));

test('a note without a scope never goes to gists that the team shares', async () => {
  const { kb } = await memberWith([['allow']], null);
  const path = `/credentials/${github.connection}`;
  await reacher.api('PUT', path, { shared: true, secret: OTHER_TOKEN });
  onTestFinished(() => reacher.api('DELETE', path, { shared: true }));
  expect(await kb('create', { title: 'Mine', content: 'x' })).toMatchObject({ scope: 'me' });
  expect(await kb('create', { title: 'Ours', content: 'x', scope: 'gists' })).toMatchObject({ scope: 'gists' });
});

test('without a credential, gists are never asked for', async () => {
  const { kb } = await memberWith([['allow']], null);
  expect(await kb('list')).toMatchObject({ success: true, count: 0 });
  expect(await kb('list', { scope: 'gists' })).toMatchObject({
    code: 'credential_missing',
    hint: expect.stringContaining('/credentials/'),
  });
  expect(github.requests).toEqual([]);
});

test("a member never finds the owner's entries, cached or not", async () => {
  github.add({ 'cc--owners': 'needle' });
  expect(await owner.call('gist_kb', { action: 'search', query: 'needle' })).toMatchObject({ total: 1 });
  expect(await (await memberWith([['allow']])).kb('search', { query: 'needle' })).toMatchObject({ matches: [] });
});

test('a member who may only read is refused each write before any request', async () => {
  const { kb } = await memberWith([['allow', { methods: ['GET'] }]]);
  theirs({ 'cc--a': 'x' });
  for (const action of ['create', 'update', 'append', 'delete']) {
    expect(await kb(action, { title: 'a', content: 'y' })).toMatchObject({ blocked: true });
  }
  expect(github.requests).toEqual([]);
  expect(await kb('get', { title: 'a' })).toMatchObject({ files: { 'cc--a': 'x' } });
});

test('one approval covers an append by title, with every read that it takes', async () => {
  const { kb, link } = await memberWith([['ask']]);
  const gist = theirs({ 'cc--a': 'x' });
  for (let i = 0; i < 100; i++) theirs({ other: 'x' });
  const append = () => kb('append', { title: 'a', content: 'y' });
  const { code, approval_url } = await append();
  expect([code, github.requests]).toEqual(['approval_required', []]);
  const person = createVisitor(reacher.url);
  await person.join(link);
  await person.submit(await person.go(approval_url), { decision: 'approve' });
  expect(await append()).toMatchObject({ success: true });
  expect(await append()).toMatchObject({ code: 'approval_required' });
  expect(gist.files).toEqual({ 'cc--a': 'x\ny' });
});

test.each(['deny', 'ask'])("a title or the cache is no way around a rule to %s on a gist's id", async (effect) => {
  const { kb, email } = await memberWith([['allow']]);
  const { id } = theirs({ 'cc--a': 'needle' });
  expect(await kb('search', { query: 'needle' })).toMatchObject({ total: 1 });
  await reacher.rule(effect, { member: email, connection: github.connection, path: `/gists/${id}` });
  expect(await kb('delete', { title: 'a' })).toMatchObject({ blocked: true });
  expect(await kb('search', { query: 'needle' })).toMatchObject({ matches: [], incomplete: true });
  expect(github.writes()).toEqual([]);
});

test('a stored secret is refused in any field and encoding, and stays out of the audit log', async () => {
  const { kb, email } = await memberWith([['allow']]);
  const password = 'other-service-password';
  await reacher.api('POST', '/connections', { name: 'other', origin: 'https://other.invalid', auth: 'basic' });
  await reacher.api('PUT', '/credentials/other', { member: email, secret: `login@example.com:${password}` });
  const results = [
    await kb('create', { title: 'a', content: `use ${password}` }),
    await kb('append', { title: 'a', content: btoa(`x${OTHER_TOKEN}`) }),
    await kb('update', { title: 'a', description: OTHER_TOKEN }),
    await owner.call('gist_kb', { action: 'create', title: TOKEN, content: 'x' }),
  ];
  expect(results.map(({ code }) => code)).toEqual(Array(4).fill('holds_secret'));
  expect(github.requests).toEqual([]);
  const recorded = JSON.stringify([results, await reacher.api('GET', '/audit?limit=4')]);
  expect([password, TOKEN, OTHER_TOKEN].filter((secret) => recorded.includes(secret))).toEqual([]);
  expect(await kb('create', { title: 'a', content: 'login@example.com' })).toMatchObject({ success: true });
});

test('so is an SSH key, imported or from the settings, however it is indented', async () => {
  const { kb, email } = await memberWith([['allow']]);
  await reacher.api('PUT', `/ssh-keys/${email}`, { privateKey: memberKey });
  const note = (key) => ({ action: 'create', title: 'a', content: key.replaceAll('\n', '\r\n> ') });
  const results = [await kb('create', note(memberKey)), await owner.call('gist_kb', note(ownerKey))];
  expect([results.map(({ code }) => code), github.requests]).toEqual([['holds_secret', 'holds_secret'], []]);
});

test('a rule check answers a right guess at a secret as it does a wrong one', async () => {
  const { email } = await memberWith([['allow', { path: '/gists' }]]);
  const check = async (tool, argumentsOf, guess) => {
    const answer = await reacher.api('POST', '/rules/check', { member: email, tool, arguments: argumentsOf(guess) });
    return JSON.stringify(answer).replaceAll(guess, 'GUESS');
  };
  for (const [tool, argumentsOf] of [
    ['gist_kb', (content) => ({ action: 'create', title: 'a', content })],
    ['fetch_external', (guess) => ({ url: `${github.url}/${guess}` })],
  ]) {
    expect(await check(tool, argumentsOf, OTHER_TOKEN)).toBe(await check(tool, argumentsOf, 'a-wrong-guess'));
  }
});

test('a note with a secret is denied like any other, and is never put up for approval', async () => {
  const note = { title: OTHER_TOKEN, content: OTHER_TOKEN };
  const [reader, asker] = [await memberWith([['allow', { methods: ['GET'] }]]), await memberWith([['ask']])];
  expect(await reader.kb('create', note)).toMatchObject({ code: 'denied' });
  expect(await asker.kb('create', note)).toMatchObject({ code: 'holds_secret' });
  expect(await reacher.api('GET', `/approvals?member=${asker.email}`)).toEqual([]);
  expect(JSON.stringify(await reacher.api('GET', '/audit?limit=4'))).not.toContain(OTHER_TOKEN);
});

test.each([
  ['gist_kb', { action: 'create' }, 'content'],
  ['gist_kb', { action: 'create' }, 'description'],
  ['gist_kb', { action: 'create' }, 'contents'],
  ['ssh_exec', { hostname: 'web' }, 'stdin'],
  ['ssh_exec', { hostname: 'web' }, 'input'],
])('an invalid %s call %j is recorded with only the length of its %s', async (tool, args, name) => {
  expect(await owner.call(tool, { ...args, [name]: 'correct horse' })).toMatchObject({ code: 'invalid_input' });
  const recorded = JSON.stringify(await reacher.api('GET', '/audit?limit=1'));
  expect(recorded).toContain(`"${name}":"(13 characters)"`);
  expect(recorded).toContain(JSON.stringify(args).slice(1, -1));
});

test('DRY_RUN stops every write, also by title, and leaves reads alone', async () => {
  const dry = await startReacher({ env: { ...github.env, DRY_RUN: 'true' } });
  onTestFinished(() => dry.stop());
  const { call } = await dry.member(OWNER);
  const { id } = github.add({ 'cc--a': 'x' });
  for (const [args, would_execute] of [
    [{ action: 'create', title: 'b' }, `POST ${github.url}/gists`],
    [{ action: 'update', id }, `PATCH ${github.url}/gists/${id}`],
    [{ action: 'append', title: 'a' }, `PATCH ${github.url}/gists/*?title=cc--a`],
    [{ action: 'delete', title: 'a' }, `DELETE ${github.url}/gists/*?title=cc--a`],
  ]) {
    expect(await call('gist_kb', { ...args, content: 'y' })).toEqual({ success: true, dry_run: true, would_execute });
  }
  expect(github.requests).toEqual([]);
  expect(await call('gist_kb', { action: 'list' })).toMatchObject({ count: 1 });
});

test('a connection made from the preset serves GitHub Enterprise', async () => {
  const enterprise = await startGithub('/api/v3');
  onTestFinished(() => enterprise.stop());
  const { email, kb } = await memberWith([], null);
  await reacher.api('POST', '/connections', { name: 'ghe', preset: 'github', origin: enterprise.url, private: true });
  await reacher.rule('allow', { member: email, connection: 'ghe' });
  await reacher.api('PUT', '/credentials/ghe', { member: email, secret: OTHER_TOKEN });
  const { id } = await kb('create', { title: 'a', content: 'x' });
  expect([enterprise.gists.get(id).files, github.requests]).toEqual([{ 'cc--a': 'x' }, []]);
});
