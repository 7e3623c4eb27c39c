import fc from 'fast-check';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { personOf } from '../../server/auth/claims.ts';
import { openCookie, STEP_SECONDS, sealCookie } from '../../server/auth/sealed-cookie.ts';
import { base32, stepOf } from '../../server/auth/totp.ts';
import { remembering } from '../../server/auth/verified-tokens.ts';
import { nameSchema } from '../../server/core/input.ts';
import { signInConflicts, signInSettings } from '../../server/settings/sign-in.ts';
import { createVault } from '../../server/vault/seal.ts';

afterEach(() => vi.useRealTimers());

describe('TOTP', () => {
  const secret = Buffer.from('12345678901234567890');

  // RFC 6238, appendix B, cut to six digits.
  test.each([
    [59, '287082'],
    [1111111109, '081804'],
    [1234567890, '005924'],
    [20000000000, '353130'],
  ])('at %i s the code is %s, for one step either way', (seconds, code) => {
    const step = Math.floor(seconds / 30);
    const found = [-60, -30, 0, 30, 60].map((drift) => stepOf(secret, code, (seconds + drift) * 1000));
    expect(found).toEqual([undefined, step, step, step, undefined]);
  });

  test("base32 gives RFC 4648's vectors", () => {
    expect(['f', 'foob', 'foobar'].map((it) => base32(Buffer.from(it)))).toEqual(['MY', 'MZXW6YQ', 'MZXW6YTBOI']);
  });
});

test('a token is verified once, until it expires or newer ones take its place', async () => {
  vi.useFakeTimers({ now: 0 });
  const checked = [];
  const verify = remembering(async (token) => {
    checked.push(token);
    return token !== 'bad' && Date.now() < 60_000 ? { exp: 60 } : undefined;
  }, 2);
  for (const token of ['a', 'b', 'bad', 'bad', 'a', 'b', 'c', 'b', 'a']) await verify(token);
  expect(checked).toEqual(['a', 'b', 'bad', 'bad', 'c', 'a']);
  vi.setSystemTime(60_000);
  expect(await verify('a')).toBeUndefined();
});

test('a sealed cookie opens only for its purpose, and not for long', () => {
  vi.useFakeTimers();
  const vault = createVault(Buffer.alloc(32));
  const cookie = sealCookie(vault, 'some state', ['a']);
  expect([openCookie(vault, cookie, ['a']), openCookie(vault, cookie, ['b'])]).toEqual(['some state', undefined]);
  vi.advanceTimersByTime(STEP_SECONDS * 1000);
  expect(openCookie(vault, cookie, ['a'])).toBeUndefined();
});

describe('claims', () => {
  const person = (claims, name) =>
    personOf({ iss: 'https://id.example', sub: 's', email: 'a@example.com', ...claims }, name);

  test.each([
    [{ email_verified: 'true' }, { verified: true }],
    [{ xms_edov: true }, { verified: true }],
    [{ xms_edov: '1' }, { verified: true }],
    [{ xms_edov: '0' }, { verified: false }],
    [{ uid: '00u1a2b3c' }, { subject: '00u1a2b3c', login: 's' }],
    [{ uid: 'chosen-name' }, { subject: 's', login: undefined }],
    [{ iss: 'accounts.google.com' }, { unmanaged: true }],
    [{ iss: 'https://accounts.google.com', email: 'a@gmail.com' }, { unmanaged: false }],
    [{ iss: 'https://accounts.google.com', hd: 'example.com' }, { unmanaged: false }],
    [{ email_verified: false, xms_edov: true }, { verified: false }],
    [{ email: '\u212aim@example.com' }, { email: undefined }],
    [{ iss: 'https://accounts.google.com' }, { domain: undefined }],
    [{ iss: 'https://accounts.google.com', hd: 'example.com' }, { domain: 'example.com' }],
  ])('%o reads as %o', (claims, expected) => {
    expect(person(claims)).toMatchObject(expected);
  });

  test('groups are found by a path or by a name with dots', () => {
    expect(person({ realm_access: { roles: ['Équipe Ops'] } }, 'realm_access.roles').groups).toEqual(['equipe-ops']);
    expect(person({ 'https://example.com/groups': 'ops' }, 'https://example.com/groups').groups).toEqual(['ops']);
  });

  test.each([{ _claim_names: { groups: 'elsewhere' } }, { groups: Array(201).fill('g') }, { groups: [{}] }])(
    'groups that cannot be read whole are refused (%#)',
    (claims) => expect(() => person(claims, 'groups')).toThrow(/group/),
  );

  test('any group becomes a name that a rule can use', () => {
    fc.assert(
      fc.property(fc.array(fc.string({ unit: 'binary', maxLength: 90 })), fc.string(), (groups, plain) => {
        for (const name of person({ groups: [...groups, plain] }, 'groups').groups)
          expect(nameSchema.parse(name)).toBe(name);
      }),
    );
  });
});

describe('settings', () => {
  const schema = z.object(signInSettings);

  test.each([
    [{ REACHER_PASSWORDS: 'off' }, 'nobody could sign in'],
    [{ REACHER_OIDC_ISSUER: 'https://id.example' }, 'needs REACHER_OIDC_CLIENT_ID'],
    [{ REACHER_OIDC_CLIENT_ID: 'reacher' }, 'needs REACHER_OIDC_ISSUER'],
    [{ REACHER_OAUTH_AUDIENCE: 'api' }, 'needs REACHER_OAUTH_ISSUER'],
    [{ REACHER_SIGNIN_DOMAINS: 'example.com' }, 'REACHER_SIGNIN_DOMAINS needs'],
  ])('%o alone is a conflict', (variables, message) => {
    expect(signInConflicts(schema.parse(variables))).toEqual([expect.stringContaining(message)]);
  });

  test.each([{ REACHER_OIDC_ISSUER: 'http://id.example' }, { REACHER_SIGNIN_DOMAINS: '*.example.com' }])(
    '%o is invalid',
    (variables) => expect(schema.safeParse(variables).success).toBe(false),
  );
});
