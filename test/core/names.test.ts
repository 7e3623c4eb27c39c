import { expect, test } from 'vitest';
import { mailboxOf, spellingsOf } from '../../server/core/formats/mailbox.ts';
import { groupSchema } from '../../server/core/member.ts';
import { addressWarning } from '../../server/reach/http/addresses.ts';

test.each([
  ['max@bücher.example', 'max@xn--bcher-kva.example.'],
  ['jörg@example.com', 'jo\u0308rg@example.com'],
  ['a@example.com.', 'a@example.com'],
])('%s and %s are one mailbox', (one, other) => {
  expect(spellingsOf(one)).toContain(other);
  expect(spellingsOf(other)).toContain(one);
});

test.each([
  ['jörg@example.com', 'jorg@example.com'],
  ['a@ｅxample.com', 'a@example.com'],
  ['a@straße.example', 'a@strasse.example'],
  ['a@0x7f.1', 'a@127.0.0.1'],
])('%s and %s are two', (one, other) => {
  expect(mailboxOf(one)).not.toBe(mailboxOf(other));
  expect(spellingsOf(one)).not.toContain(other);
});

test.each([
  [' Platform  Team ', 'platform-team'],
  ['/eng/ops', 'eng-ops'],
  ['Qualité', 'qualite'],
  ['kept-', 'kept-'],
  ['dev, ops', undefined],
  ['开发 team', undefined],
  ['a'.repeat(64), undefined],
  ['/', undefined],
])('the group %j is %s', (typed, name) => {
  expect(groupSchema.safeParse(typed).data).toBe(name);
});

test.each([
  [{ origin: 'https://10.1.2.3', preset: 'gitlab' }, /private address/],
  [{ origin: 'https://git.corp', preset: 'gitlab' }, /private address/],
  [{ origin: 'https://[fd12::1]', memberId: 'a' }, /only a connection of the team/],
  [{ origin: 'http://169.254.169.254', private: true }, /never dials/],
  [{ origin: 'https://10.1.2.3', preset: 'gitlab', private: true }, /^$/],
  [{ origin: 'https://10.1.2.3' }, /^$/],
  [{ origin: 'https://*.example.com' }, /^$/],
])('the origin alone shows whether the guard will refuse %j', (connection, warning) => {
  expect(addressWarning(connection) ?? '').toMatch(warning);
});
