import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { authenticator } from '../../support/authenticator.ts';
import { hasChromium } from '../../support/chromium.ts';
import { startReacher } from '../../support/reacher.ts';
import { browsingMember, refOf, startSite } from './fixtures.ts';

const PASSWORD = 'c0rrect "horse" & <staple>';
const app = authenticator(`secret=${'JBSWY3DPEHPK3PXP'.repeat(2)}`);
const FORM = `<form method=post action=/session><input id=user name=user>
  <input id=password name=password type=password aria-label=Password><button>Sign in</button></form>
  <input id=short type=password maxlength=8><button id=show onclick="document.forms[0].password.type = 'text'">Show</button>`;
const PAGES = {
  '/': FORM,
  '/mirrored': `<input id=password type=password oninput="this.setAttribute('value', this.value)">`,
  '/framed': ({ url }) => `<iframe src="${url.split('?')[1]}"></iframe>`,
  '/code': `<form method=post action=/coded><input id=code name=code></form><textarea></textarea>
    <form id=row method=post action=/coded>${'<input name=code maxlength=1>'.repeat(6)}<button>Go</button></form>`,
  '/coded': ({ body }) => {
    const code = new URLSearchParams(String(body)).getAll('code').join('');
    return `<h1>${[app.code(), app.code(-1)].includes(code) ? 'Right' : 'Wrong'}</h1>`;
  },
  '/basic': ({ headers }, response) => {
    if (headers.authorization === `Basic ${btoa(`ada:${PASSWORD}`)}`) return `<p>${headers.authorization}</p>`;
    response.writeHead(401, { 'www-authenticate': 'Basic realm="x"', 'content-type': 'text/html' }).end('<p>No</p>');
  },
  '/session': ({ body }) => {
    const password = new URLSearchParams(String(body)).get('password');
    return password === PASSWORD ? `<h1>Welcome</h1><p>${encodeURIComponent(password)} ${btoa(password)}</p>` : 'Wrong';
  },
};

let reacher, site, elsewhere, ada, bob;

beforeAll(async () => {
  [reacher, site] = await Promise.all([startReacher(), startSite(PAGES)]);
  elsewhere = `http://localhost:${site.port}`;
  for (const origin of [site.origin, elsewhere]) await reacher.rule('allow', { everyone: true, site: origin });
  ada = await browsingMember(reacher, 'ada@example.com');
  bob = await browsingMember(reacher, 'bob@example.com');
  await reacher.cli(`site-login set App --site ${site.origin}/login?next=1 --member ${ada.email}`, {
    input: `${PASSWORD}\n`,
  });
});
afterAll(() => Promise.all([reacher.stop(), site.stop()]));

test('the CLI lists a site login without its password, and removes one', async () => {
  await reacher.api('PUT', '/site-logins/old', { member: ada.email, site: 'example.com', secret: 'unused' });
  expect((await reacher.cli(`site-login remove old --member ${ada.email}`)).code).toBe(0);
  expect(JSON.parse((await reacher.cli('site-login list --json')).stdout)).toEqual([
    { name: 'app', site: site.origin, member: ada.email, username: null, totp: false, updatedAt: expect.any(String) },
  ]);
});

test.each([
  [{ site: '*.example.com' }, /wildcard/],
  [{ shared: true }, /shared/],
  [{ secret: '\n' }, /not empty/],
  [{ secret: undefined }, /no password/],
  [{ totp: '123456' }, /setup key/],
  [{ totp: 'otpauth://hotp/a?secret=JBSWY3DPEHPK3PXP' }, /otpauth:\/\/totp/],
  [{ username: 'a:b' }, /colon/],
])('a site login with %j is refused', async (fields, cause) => {
  const login = { member: ada.email, site: 'example.com', secret: 'unused', ...fields };
  await expect(reacher.api('PUT', '/site-logins/bad', login)).rejects.toThrow(cause);
});

test('what is left out of a site login stays, but never moves to another origin', async () => {
  const set = (fields) =>
    reacher.api('PUT', '/site-logins/moving', { member: bob.email, site: 'a.example', ...fields });
  await set({ secret: 'first-1', username: 'bob', totp: app.key });
  expect(await set({ secret: 'second-2' })).toMatchObject({ username: 'bob', totp: true });
  expect(await set({ username: null })).toMatchObject({ username: null, totp: true });
  await expect(set({ site: 'b.example' })).rejects.toThrow(/no password/);
  expect(await set({ site: 'b.example', secret: 'third-3' })).toMatchObject({
    totp: false,
    warning: expect.stringMatching(/seed/),
  });
});

describe.skipIf(!hasChromium)('{{secret:NAME}}', () => {
  const refusal = (cause) => ({ success: false, code: 'secret_refused', error: expect.stringMatching(cause) });

  test('signs in, and is scrubbed from all later output', async () => {
    const filled = await ada.browse(`open ${site.origin}\nfill #password {{secret:APP}}\nget value #password`);
    expect(filled.stdout).toMatch(/\n\[REDACTED\]$/);
    expect(await ada.browse('press Enter')).toMatchObject({ success: true, url: `${site.origin}/session` });
    expect((await ada.browse('get text h1\nget text p')).stdout).toBe('Welcome\n[REDACTED] [REDACTED]');
  });

  test.each([
    ['a text field', () => `open ${site.origin}\nfill #user`, /not a password field/],
    ['a field that would cut it short', () => `open ${site.origin}\nfill #short`, /whole/],
    ['another origin', () => `open ${elsewhere}\nfill #password`, /that field is on http:\/\/localhost/],
  ])('is not typed into %s', async (_, start, cause) => {
    expect(await ada.browse(`${start()} {{secret:app}}`)).toMatchObject(refusal(cause));
    expect((await ada.browse('get value #user\nget value #short\nget value #password')).stdout).toBe('\n\n');
  });

  test("goes by the frame's origin, not the page's", async () => {
    const fillIn = async (outer, inner) => {
      const page = await ada.browse(`open ${outer}/framed?${inner}\nsnapshot -i`);
      return ada.browse(`fill ${refOf(page, 'Password')} {{secret:app}}\npress Enter`);
    };
    expect(await fillIn(site.origin, elsewhere)).toMatchObject(refusal(/that field is on/));
    for (const outer of [elsewhere, site.origin]) {
      site.requests.length = 0;
      expect(await fillIn(outer, site.origin)).toMatchObject({ success: true });
      const sent = () => new URLSearchParams(String(site.requests.find(({ body }) => body.length)?.body));
      await expect.poll(() => sent().get('password')).toBe(PASSWORD);
    }
  });

  test.each([
    ['press Backspace', ''],
    ['type #password x', 'x'],
    ['click #show', ''],
  ])('cannot be read in part after: %s', async (edit, left) => {
    const result = await ada.browse(`open ${site.origin}\nfill #password {{secret:app}}\n${edit}\nget value #password`);
    expect([result.success, result.stdout.split('\n').at(-1)]).toEqual([true, left]);
  });

  test('cannot be spelt out with selectors, on a page that copies a value into its attribute', async () => {
    const spell = 'get count [value^=c0r]\nget value #password';
    const { stdout } = await ada.browse(`open ${site.origin}/mirrored\nfill #password {{secret:app}}\n${spell}`);
    expect(stdout.split('\n').slice(-2)).toEqual(['0', '[REDACTED]']);
  });

  test('{{totp:NAME}} types the current code unseen, on its own origin alone', async () => {
    const filling = (origin, field) => `open ${origin}/code\nfill "${field}" {{totp:app}}`;
    expect(await ada.browse(filling(site.origin, '#code'))).toMatchObject({ code: 'credential_missing' });
    const input = `${app.key.toLowerCase().replace(/.{4}/g, '$& ')}\n`;
    await reacher.cli(`site-login set app --totp --site ${site.origin} --member ${ada.email}`, { input });
    const single = await ada.browse(`${filling(site.origin, '#code')}\nget value #code\npress Enter\nget text h1`);
    expect(single.stdout).toMatch(/\n\[REDACTED\]\nDone\nRight$/);
    expect((await ada.browse(`${filling(site.origin, '#row input')}\npress Enter\nget text h1`)).stdout).toMatch(
      /Right$/,
    );
    expect(await ada.browse(filling(elsewhere, '#code'))).toMatchObject(refusal(/that field is on/));
    expect(await ada.browse(filling(site.origin, 'textarea'))).toMatchObject(refusal(/one line/));
    expect((await ada.browse(`open ${site.origin}\nfill #user ${app.key}\nget value #user`)).stdout).toMatch(
      /\[REDACTED\]$/,
    );
  });

  test('a site behind HTTP Basic is given the login for its origin, and says when that is missing or wrong', async () => {
    const named = (username) =>
      reacher.api('PUT', '/site-logins/app', { member: ada.email, site: site.origin, username });
    expect(await ada.browse(`open ${site.origin}/basic`)).toMatchObject({ code: 'credential_missing' });
    await named('eve');
    expect(await ada.browse(`open ${site.origin}/basic`)).toMatchObject({ code: 'credential_rejected' });
    await named('ada');
    expect((await ada.browse(`open ${site.origin}/basic\nget text p`)).stdout).toMatch(/\nBasic \w*\[REDACTED\]/);
    expect(await ada.browse(`open ${elsewhere}/basic`)).toMatchObject({ code: 'credential_missing' });
  });

  test('and scripts never share a session', async () => {
    for (const script of ['eval 1', 'wait --fn true']) {
      expect(await ada.browse(script)).toMatchObject(refusal(/runs no scripts/));
    }
    await ada.browse('close');
    const result = await ada.browse(`open ${site.origin}\neval 1\nfill #password {{secret:app}}`);
    expect(result).toMatchObject(refusal(/has run a script/));
    expect(await ada.browse(`open ${site.origin}/basic`)).toMatchObject(refusal(/has run a script/));
  });

  test("is not another member's to use", async () => {
    const result = await bob.browse(`open ${site.origin}\nfill #password hunter2\nfill #password {{secret:app}}`);
    expect(result).toMatchObject({ success: false, code: 'credential_missing' });
  });

  test('no password, stored or typed, is in the audit log or the server log', async () => {
    const kept = JSON.stringify(await reacher.api('GET', '/audit?limit=200')) + reacher.output();
    expect(kept).toContain('fill #password [typed]');
    expect(kept).not.toMatch(/c0rrect|hunter2/);
  });
});
