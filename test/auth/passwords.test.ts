import { afterAll, beforeAll, expect, test } from 'vitest';
import { startReacher } from '../support/reacher.ts';
import { createVisitor, PASSWORD } from '../support/visitor.ts';

let reacher;
const stranger = () => createVisitor(reacher.url);

async function joined(email) {
  const visitor = stranger();
  await visitor.join((await reacher.member(email)).link);
  return visitor;
}

beforeAll(async () => {
  reacher = await startReacher();
});
afterAll(() => reacher.stop());

test('an invite link sets a password once, and survives a look and a bad password', async () => {
  const { link } = await reacher.member('invited@example.com');
  expect(await stranger().join(link, 'short')).toMatchObject({ status: 400, html: expect.stringContaining('12 to') });
  expect((await stranger().join(link)).url.pathname).toBe('/');
  expect((await stranger().go(link)).status).toBe(404);
  expect((await stranger().signIn(' Invited@Example.com ')).url.pathname).toBe('/');
});

test('a wrong password and an unknown address get the same answer, and only the first is audited', async () => {
  await joined('known@example.com');
  for (const page of [
    await stranger().signIn('known@example.com', 'wrong'),
    await stranger().signIn('unknown@example.com'),
  ]) {
    expect(page).toMatchObject({ status: 401, html: expect.stringContaining('Wrong email or password') });
  }
  expect(await reacher.api('GET', '/audit?action=signin.password&outcome=refused')).toMatchObject([
    { kind: 'signin', member: 'known@example.com', detail: { address: '127.0.0.1' } },
  ]);
});

test('guesses are throttled, also in parallel', async () => {
  await joined('guessed@example.com');
  const pages = await Promise.all(
    Array.from({ length: 8 }, (_, i) => stranger().signIn('guessed@example.com', `guess ${i}`)),
  );
  expect(pages.map(({ status }) => status).sort()).toEqual([401, 401, 401, 401, 401, 429, 429, 429]);
  expect((await stranger().signIn('guessed@example.com')).status).toBe(429);
});

test('a reset replaces the password and ends the other sessions', async () => {
  const before = await joined('reset@example.com');
  const { stdout: link } = await reacher.cli('member reset reset@example.com');
  await stranger().join(link.trim(), 'another long password');
  expect((await before.go('/')).url.pathname).toBe('/signin');
  expect((await stranger().signIn('reset@example.com')).status).toBe(401);
  expect((await stranger().signIn('reset@example.com', 'another long password')).url.pathname).toBe('/');
});

test("a form needs this browser's token and our origin", async () => {
  await joined('csrf@example.com');
  const [victim, other] = [stranger(), stranger()];
  const [page, othersPage] = [await victim.go('/signin'), await other.go('/signin')];
  const fields = { email: 'csrf@example.com', password: PASSWORD };
  const body = new URLSearchParams({ ...fields, csrf: /name="csrf" value="([^"]+)"/.exec(page.html)[1] });
  expect((await victim.submit(othersPage, fields)).status).toBe(403);
  expect((await victim.go('/signin', { method: 'POST', body: new URLSearchParams(fields) })).status).toBe(403);
  expect(
    (await victim.go('/signin', { method: 'POST', body, headers: { origin: 'https://evil.example' } })).status,
  ).toBe(403);
  expect((await victim.go('/signin', { method: 'POST', body, headers: { origin: reacher.url } })).url.pathname).toBe(
    '/',
  );
  expect(page.headers.get('content-security-policy')).toContain("frame-ancestors 'none'");
});

test.each(['//evil.example', '/\\evil.example', 'https://evil.example'])(
  'signing in never goes on to %s',
  async (next) => {
    const visitor = stranger();
    const { link } = await reacher.member(`next${next.length}${next.charCodeAt(1)}@example.com`);
    expect((await visitor.join(`${link}?next=${encodeURIComponent(next)}`)).url.href).toBe(`${reacher.url}/`);
  },
);

test('signing out ends the session on the server', async () => {
  const visitor = await joined('out@example.com');
  const session = visitor.cookies.get('reacher_session');
  await visitor.submit(await visitor.go('/'), {}, '/signout');
  visitor.cookies.set('reacher_session', session);
  expect((await visitor.go('/')).url.pathname).toBe('/signin');
});
