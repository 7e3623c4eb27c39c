import { afterAll, beforeAll, expect, test } from 'vitest';
import { formWith, textOf } from '../support/html-form.ts';
import { startReacher } from '../support/reacher.ts';
import { createVisitor } from '../support/visitor.ts';

let reacher, admin;
const press = async (path, label, typed) => admin.press(await admin.go(path), label, typed);
const named = async (path, name) => (await reacher.api('GET', path)).find((it) => (it.email ?? it.name) === name);
const addApi = (name, more) =>
  reacher.api('POST', '/connections', { name, origin: `http://127.0.0.1:9/${name}`, ...more });

beforeAll(async () => {
  reacher = await startReacher();
  admin = createVisitor(reacher.url);
  await admin.join(reacher.ownerLink);
});
afterAll(() => reacher.stop());

const lossesOn = ({ html }) => [...html.matchAll(/<li>(.*?)<\/li>/gs)].map(([, item]) => textOf(item));

test('a question names each thing, changes nothing until it is confirmed, and asks again if there is more by then', async () => {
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

test('a question is asked for a new origin, a shared credential, a group, a rule, Disable, Reset and a demotion', async () => {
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

test('a question is asked for a site login whose name is taken, and the question holds no password in the clear', async () => {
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

test('a question gives back what was typed when it is cancelled', async () => {
  await addApi('stays');
  await reacher.api('PUT', '/credentials/stays', { shared: true, secret: 'the-shared-token' });
  const typed = { origin: 'http://127.0.0.1:11', description: 'typed' };
  const back = await admin.press(await press('/connections/stays', 'Save', typed), 'Cancel');
  expect(formWith(back, 'Save').fields).toMatchObject(typed);
  expect(textOf((await admin.press(await admin.press(back, 'Save'), 'Save')).html)).toContain('deleted: 1');
});

test('an import asks before it deletes a credential that its preview did not name', async () => {
  await reacher.api('POST', '/hosts', { name: 'gate', address: '127.0.0.1', port: 9 });
  const preview = await press('/hosts/_import', 'Preview', { text: 'Host gate\n  HostName 127.0.0.1\n  Port 10' });
  await addApi('behind', { via: 'gate' });
  await reacher.api('PUT', '/credentials/behind', { shared: true, secret: 'the-shared-token' });
  expect(lossesOn(await admin.press(preview, 'Import these'))).toEqual(['The shared credential for behind']);
});
