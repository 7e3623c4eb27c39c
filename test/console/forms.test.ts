import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { formWith, textOf } from '../support/html-form.ts';
import { startReacher } from '../support/reacher.ts';
import { createVisitor } from '../support/visitor.ts';

let reacher, admin;
const press = async (path, label, typed) => admin.press(await admin.go(path), label, typed);
const named = async (path, name) => (await reacher.api('GET', path)).find((it) => (it.email ?? it.name) === name);
const addHost = (name, more) => reacher.api('POST', '/hosts', { name, address: '127.0.0.1', port: 9, ...more });
const addApi = (name, more) =>
  reacher.api('POST', '/connections', { name, origin: `http://127.0.0.1:9/${name}`, ...more });
const OAUTH = {
  auth: 'oauth-client',
  tokenUrl: 'http://127.0.0.1:9/token',
  scope: 'read',
  parameters: { audience: 'a' },
};

beforeAll(async () => {
  reacher = await startReacher();
  admin = createVisitor(reacher.url);
  await admin.join(reacher.ownerLink);
});
afterAll(() => reacher.stop());

describe('a stale form', () => {
  test("keeps a member's role, a switch, a host's tags and a connection's headers that were changed meanwhile", async () => {
    await reacher.api('POST', '/members', { email: 'stale@example.com', role: 'admin' });
    await addHost('stale');
    await addApi('stale');
    for (const [path, apiPath, elsewhere, typed, saved] of [
      ['/members/stale@example.com', undefined, { role: 'member' }, { groups: 'ops' }, { groups: ['ops'] }],
      [
        '/members',
        '/team',
        { requireTotp: false, askSharedNotes: true },
        { ownConnections: 'true' },
        { ownConnections: true },
      ],
      ['/hosts/stale', undefined, { tags: ['prod'] }, { login: 'ci' }, { login: 'ci' }],
      ['/connections/stale', undefined, { headers: { 'x-a': 'b' } }, { description: 'd' }, { description: 'd' }],
    ]) {
      const page = await admin.go(path);
      await reacher.api('PATCH', apiPath ?? path, elsewhere);
      expect(textOf((await admin.press(page, 'Save', typed)).html), path).toContain('Saved.');
      expect(await reacher.api('PATCH', apiPath ?? path, {}), path).toMatchObject({ ...elsewhere, ...saved });
    }
  });

  test('is a conflict where both changed one field, and can then be saved', async () => {
    await addHost('clash');
    const page = await admin.go('/hosts/clash');
    await reacher.api('PATCH', '/hosts/clash', { port: 2200, tags: ['prod'] });
    const again = await admin.press(page, 'Save', { port: '2222', login: 'ci' });
    expect(again.status).toBe(409);
    expect(formWith(again, 'Save')).toMatchObject({
      fields: { port: '2222', login: 'ci', tags: 'prod' },
      mistakes: { port: expect.stringContaining('someone changed this to "2200"') },
    });
    expect(await named('/hosts', 'clash')).toMatchObject({ port: 2200, login: null });
    await admin.press(again, 'Save');
    expect(await named('/hosts', 'clash')).toMatchObject({ port: 2222, login: 'ci', tags: ['prod'] });
  });

  test('is still a conflict after it came back for another reason', async () => {
    await addApi('asked');
    await reacher.api('PUT', '/credentials/asked', { shared: true, secret: 'the-shared-token' });
    const question = await press('/connections/asked', 'Save', { origin: 'http://127.0.0.1:12', description: 'mine' });
    await reacher.api('PATCH', '/connections/asked', { description: 'theirs' });
    const again = await admin.press(await admin.press(question, 'Cancel'), 'Save');
    expect(formWith(again, 'Save').mistakes).toEqual({ description: expect.stringContaining('"theirs"') });
  });

  test('stores no credential for a connection that has moved since its page named the address', async () => {
    await addApi('moved');
    const page = await admin.go('/credentials/moved');
    await reacher.api('PATCH', '/connections/moved', { origin: 'http://127.0.0.1:13' });
    const typed = { 'field:token': 'for-the-old-address' };
    const again = await admin.press(page, 'Save', typed);
    expect(textOf(again.html)).toContain('moved has moved to http://127.0.0.1:13');
    expect(await reacher.api('GET', '/credentials')).not.toContainEqual(
      expect.objectContaining({ connection: 'moved' }),
    );
    expect(textOf((await admin.press(again, 'Save', typed)).html)).toContain('Stored.');
  });
});

describe('clearing a field', () => {
  test('clears a scope and parameters, and brings back the default port and way of signing', async () => {
    await addApi('cleared', OAUTH);
    await press('/connections/cleared', 'Save', { scope: '', parameters: '' });
    expect((await named('/connections', 'cleared')).auth).toEqual({ type: 'oauth-client', tokenUrl: OAUTH.tokenUrl });
    await press('/connections/cleared', 'Save', { auth: '' });
    expect((await named('/connections', 'cleared')).auth).toEqual({ type: 'bearer' });
    await addHost('cleared');
    await press('/hosts/cleared', 'Save', { port: '' });
    expect(await named('/hosts', 'cleared')).toMatchObject({ port: 22 });
  });

  test("of a preset's lasts through the team file", async () => {
    const form = await press('/connections', 'Google');
    await admin.press(form, 'Add connection', { origin: 'http://127.0.0.1:9/google', scope: '', parameters: '' });
    const { auth } = await named('/connections', 'google');
    expect(Object.keys(auth).sort()).toEqual(['authorizeUrl', 'clientAuth', 'tokenUrl', 'type']);
    expect((await reacher.cli(['export'])).stdout).toMatch(/scope: (''|"")\n[^-]*parameters: \{\}/);
  });
});

describe("a connection's way of signing", () => {
  test('changes from OAuth to bearer, to the other OAuth, and to AWS', async () => {
    await addApi('signs', OAUTH);
    const change = async (typed) => {
      expect(textOf((await press('/connections/signs', 'Save', typed)).html)).toContain('Saved.');
      return (await named('/connections', 'signs')).auth;
    };
    const { auth: _, ...kept } = OAUTH;
    const code = { authorizeUrl: 'http://127.0.0.1:9/authorize', clientAuth: 'body' };
    expect(await change({ auth: 'oauth-code', ...code })).toEqual({ type: 'oauth-code', ...kept, ...code });
    expect(await change({ auth: 'bearer' })).toEqual({ type: 'bearer' });
    const place = { region: 'eu-west-1', service: 's3' };
    expect(await change({ auth: 'aws', ...place })).toEqual({ type: 'aws', ...place });
  });
});

describe('a mistake', () => {
  test.each([
    [
      '/hosts',
      'Add host',
      { name: 'm', address: 'a', port: 'ssh', audience: 'everyone', level: 'ask' },
      { port: 'Enter a whole number.' },
    ],
    [
      '/hosts',
      'Add host',
      { name: 'm', address: ' ', port: '70000' },
      { address: /^Expected a host name/, port: 'The most is 65,535.' },
    ],
    [
      '/hosts',
      'Add host',
      { name: 'm', address: 'a', via: 'gone' },
      { via: 'There is no host gone. Register it first.' },
    ],
    [
      '/members',
      'Invite',
      { emails: 'a@example.com', role: 'admin', groups: 'dev, no&good' },
      { groups: /^Item 2: use up to 63/ },
    ],
    [
      '/members',
      'Save',
      { requireTotp: 'true', keepOutputDays: 'many' },
      { keepOutputDays: /^Expected a number of days/ },
    ],
    ['/clients', 'Create token', { name: ' ', days: '7', admin: 'true' }, { name: 'Fill this in.' }],
    [
      '/connections?preset=',
      'Add connection',
      { name: 'm', origin: 'http://127.0.0.1:9/m', headers: 'oops', private: 'true' },
      { headers: 'Write each as Name: value.' },
    ],
    [
      '/connections?preset=',
      'Add connection',
      { name: 'm', origin: 'http://127.0.0.1:9/m', scope: 'read' },
      { scope: /leave it empty/ },
    ],
    [
      '/connections?preset=',
      'Add connection',
      { name: 'm', origin: 'http://127.0.0.1:9/m', auth: 'oauth-client' },
      { tokenUrl: 'Fill this in.' },
    ],
    [
      '/rules?kind=host',
      'Add rule',
      { host: 'web', command: 'ls; id' },
      { command: /^The command pattern ls; id has/ },
    ],
    ['/rules?kind=host', 'Add rule', { effect: 'deny', host: 'web', for: 'a while', reads: 'true' }, { for: /./ }],
  ])('on %s is shown beside its field, and what was typed stays (%#)', async (path, label, typed, expected) => {
    const page = await press(path, label, typed);
    const { fields, mistakes } = formWith(page, label);
    expect(fields).toMatchObject(typed);
    expect(Object.keys(mistakes)).toEqual(Object.keys(expected));
    for (const [field, words] of Object.entries(expected)) expect(mistakes[field]).toMatch(words);
    expect(page.html).not.toContain('notice bad');
  });

  test.each([
    ['/audit?since=soonish&text=kept', 'Search', { since: /is not a time/ }],
    ['/audit/export?member=nobody&text=kept', 'Search', { member: /email address/ }],
    ['/rules?tool=ssh_exec&member=nobody&hostname=web&command=kept', 'Check', { member: /email address/ }],
  ])('in the search %s is shown beside its field', async (path, label, expected) => {
    const page = await admin.go(path);
    expect(page.html).not.toContain('Nothing matches');
    const { fields, mistakes } = formWith(page, label);
    expect(Object.values(fields)).toContain('kept');
    expect(Object.keys(mistakes)).toEqual(Object.keys(expected));
    for (const [field, words] of Object.entries(expected)) expect(mistakes[field]).toMatch(words);
  });

  test('never brings a secret back', async () => {
    const secret = 'do-not-show-this';
    for (const [path, label, typed] of [
      ['/credentials', 'Save login', { name: 'no good', site: 'https://a.example', secret, totp: secret }],
      ['/credentials', 'Import…', { privateKey: secret }],
      ['/account', 'Change password', { current: secret, password: secret, confirm: `${secret}!` }],
    ]) {
      const page = await press(path, label, typed);
      expect([page.status, page.html.includes(secret)], label).toEqual([400, false]);
    }
  });

  test('is not answered with a command for the terminal', async () => {
    await addHost('twice');
    const text = textOf((await press('/hosts', 'Add host', { name: 'twice', address: 'a' })).html);
    expect(text).toContain('There is already a host twice. Change it under Hosts.');
    const gone = await admin.submit(await admin.go('/hosts'), {}, '/members/groups/gone/remove');
    expect(textOf(gone.html)).toMatch(/There is no group gone\.(?!.*reacher )/s);
  });
});

test("a rule's form keeps who and what across its tabs, and after a rule is added", async () => {
  await reacher.api('POST', '/groups', { name: 'tabs' });
  const typed = { audience: 'group:tabs', effect: 'deny' };
  const machines = await press('/rules', 'Machines', { ...typed, for: '2h' });
  expect(formWith(machines, 'Add rule').fields).toMatchObject({ ...typed, for: '2h', host: '' });
  const added = await admin.press(machines, 'Add rule', { host: 'web', command: 'reboot' });
  expect(added.html).toMatch(/Added: Group tabs may not run <code>reboot<\/code>/);
  expect(formWith(added, 'Add rule').fields).toMatchObject({ ...typed, host: 'web', command: '' });
});

test("a rule's form for someone who has left does not turn to everyone, and takes nothing from the check", async () => {
  const page = await admin.go('/rules?audience=member:left@example.com&host=web');
  const { mistakes } = formWith(await admin.press(page, 'Add rule'), 'Add rule');
  expect(mistakes).toEqual({ audience: 'There is no member left@example.com.' });
  const { action, fields } = formWith(await admin.go('/rules?tool=ssh_exec'), 'Check');
  const checked = await admin.go(
    `${action.pathname}?${new URLSearchParams({ ...fields, hostname: 'web', command: 'id' })}`,
  );
  expect(formWith(checked, 'Add rule').fields).toMatchObject({ for: '' });
});

test("a connection's tabs keep what was typed, and change what the preset had filled in", async () => {
  const { fields } = formWith(await press('/connections', 'Slack', { description: 'chat' }), 'Add connection');
  expect(fields).toMatchObject({ preset: 'slack', name: 'slack', description: 'chat' });
});

test('a long or two-line command is marked in a list, and a reason shows its commands as code', async () => {
  const member = await reacher.member('lines@example.com');
  await addHost('lines', { login: 'ci' });
  await reacher.rule('allow', { everyone: true, host: 'lines' });
  await reacher.rule('deny', { everyone: true, host: 'lines', command: 'git push' });
  await member.call('ssh_exec', { hostname: 'lines', command: `git push 'one\ntwo' ${'x'.repeat(140)}` });
  const list = textOf((await admin.go('/audit')).html);
  expect(list).toMatch(/git push 'one↵two' x+…/);
  expect(list).not.toContain('`');
  const [{ id }] = await reacher.api('GET', '/audit?kind=call&limit=1');
  const { html } = await admin.go(`/audit/${id}`);
  expect(html).toContain('<code>git push</code>');
  expect(textOf(html)).not.toContain('`');
});
