import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Sentence } from '../../server/console/display.tsx';
import { plainly } from '../../server/console/forms/mistakes.ts';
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

test.each([
  ['Nobody may run `git push`, which covers `git push -f`', ['git push', 'git push -f']],
  ['`cat`, `ls` or `tail` (`-f`)', ['cat', 'ls', 'tail', '-f']],
  ['No rule allows `echo `date` x` on web', ['echo `date` x']],
  ["No rule allows `echo '`x'` on web", ["echo '`x'"]],
  ['No rule allows `echo "a\nb"` on web', ['echo "a↵b"']],
])('%j shows each command whole', (text, commands) => {
  const codes = [...String(Sentence({ text })).matchAll(/<code>(.*?)<\/code>/gs)];
  expect(codes.map(([, code]) => textOf(code))).toEqual(commands);
});

test.each([
  ['An admin can run: reacher connection edit a --scope S', 'An admin can change that under Connections.'],
  ['An admin can set one with: reacher host edit a --login USER', 'An admin can set one under Hosts.'],
  ['An admin can accept it in the console, or with: reacher host accept a b', 'An admin can accept it in the console.'],
  ['On the server itself, run: reacher member reset a', 'On the server itself, run: reacher member reset a'],
])('the hint %j names a page if one can do it', (hint, words) => {
  expect(plainly('It failed', hint)).toBe(`It failed. ${words}`);
});

describe('what takes something with it', () => {
  const lossesOn = ({ html }) => [...html.matchAll(/<li>(.*?)<\/li>/gs)].map(([, item]) => textOf(item));

  test('names each thing, changes nothing until it is confirmed, and asks again if there is more by then', async () => {
    const email = 'leaver@example.com';
    await reacher.member(email);
    await reacher.rule('deny', { member: email, host: 'vault' });
    const question = await press(`/members/${email}`, 'Remove from the team…');
    expect(lossesOn(question)).toEqual(
      expect.arrayContaining([
        expect.stringMatching(/^The rule: leaver.* may not .*vault/),
        expect.stringMatching(/^leaver@example.com's token "/),
      ]),
    );
    await admin.press(question, 'Cancel');
    await reacher.api('PUT', '/site-logins/wiki', { member: email, site: 'https://a.example', secret: 'a-password' });
    const again = await admin.press(question, 'Remove');
    expect(lossesOn(again)).toContain(`${email}'s password of the site login wiki`);
    expect(await named('/members', email)).toBeDefined();
    expect(await reacher.api('GET', '/audit?action=member.remove')).not.toContainEqual(
      expect.objectContaining({ action: 'member.remove' }),
    );
    await admin.press(again, 'Remove');
    expect(await named('/members', email)).toBeUndefined();
  });

  test('is asked about for a new origin, a shared credential, a group, a rule, Disable, Reset and a demotion', async () => {
    const { link } = await reacher.api('POST', '/members', {
      email: 'inviter@example.com',
      role: 'admin',
      groups: ['aaa'],
    });
    const inviter = createVisitor(reacher.url);
    await inviter.join(link);
    await inviter.press(await inviter.go('/members'), 'Invite', { emails: 'guest@example.com' });
    await addApi('moves');
    await reacher.api('PUT', '/credentials/moves', { shared: true, secret: 'the-shared-token' });
    await reacher.rule('deny', { group: 'aaa', connection: 'moves' });
    const member = '/members/inviter@example.com';
    const invite = "guest@example.com's unused invite link";
    const deny = expect.stringMatching(/^The rule: Group aaa may not .*moves/);
    const revision = await reacher.sql('select value from revision');
    for (const [path, label, typed, loss] of [
      ['/connections/moves', 'Save', { origin: 'http://127.0.0.1:10' }, 'The shared credential for moves'],
      ['/credentials/moves', 'Delete…', {}, 'The shared credential for moves'],
      ['/connections/moves', 'Remove this connection…', {}, deny],
      ['/connections/moves', 'Remove…', {}, deny],
      ['/members', 'Remove…', {}, deny],
      [member, 'Disable…', {}, invite],
      [member, 'Save', { role: 'member' }, invite],
      [member, 'Reset their password…', {}, "inviter@example.com's password"],
    ]) {
      expect(lossesOn(await press(path, label, typed)), `${path} ${label}`).toContainEqual(loss);
    }
    expect(await reacher.sql('select value from revision')).toEqual(revision);
  });

  test('is asked about for a site login whose name is taken, and the question holds no password in the clear', async () => {
    await press('/credentials', 'Save login', { name: 'work', site: 'https://a.example', secret: 'the-first-one' });
    const typed = { name: 'Work', site: 'https://b.example', secret: 'the-second-one' };
    const question = await press('/credentials', 'Save login', typed);
    expect(lossesOn(question)).toEqual(['Your password of the site login work']);
    expect(question.html + atob(formWith(question, 'Change it').fields._asked.replace(/[-_]/g, 'A'))).not.toContain(
      typed.secret,
    );
    expect(await named('/site-logins', 'work')).toMatchObject({ site: 'https://a.example' });
    await admin.press(question, 'Change it');
    expect(await named('/site-logins', 'work')).toMatchObject({ site: typed.site });
  });

  test('gives back what was typed when it is cancelled', async () => {
    await addApi('stays');
    await reacher.api('PUT', '/credentials/stays', { shared: true, secret: 'the-shared-token' });
    const typed = { origin: 'http://127.0.0.1:11', description: 'typed' };
    const back = await admin.press(await press('/connections/stays', 'Save', typed), 'Cancel');
    expect(formWith(back, 'Save').fields).toMatchObject(typed);
    expect(textOf((await admin.press(await admin.press(back, 'Save'), 'Save')).html)).toContain('deleted: 1');
  });
});
