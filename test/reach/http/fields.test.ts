import fc from 'fast-check';
import { expect, test } from 'vitest';
import { authSchema, describeAuth, parseAuthStyle } from '../../../server/core/connection-auth.ts';
import { packCredential } from '../../../server/core/credential-fields.ts';
import { PRESETS } from '../../../server/core/presets.ts';
import { overridesOf } from '../../../server/reach/http/overrides.ts';

const auth = (style) => authSchema.parse(parseAuthStyle(style));
const PAIR = JSON.stringify({ access_key_id: 'ID', secret_access_key: 'a/b=' });

test.each([
  ['bearer', ' Bearer abc\r\n', 'abc'],
  ['bearer', 'Authorization: bearer abc', 'abc'],
  ['header:Authorization=Token token={secret}', 'Token token=abc', 'abc'],
  ['basic', 'username:a:b', 'username:a:b'],
  ['basic', 'dev@example.com\nabc\n', 'dev@example.com:abc'],
  ['basic', { username: 'key', password: '' }, 'key:'],
  ['aws', 'ID\n\na/b=\n', PAIR],
  ['aws', 'aws_access_key_id = ID\naws_secret_access_key = a/b=', PAIR],
  ['aws', '{"AccessKeyId":"ID","SecretAccessKey":"a/b="}', PAIR],
  ['aws', { access_key_id: 'ID ', secret_access_key: 'a/b=', session_token: '' }, PAIR],
])('%s takes %j', (style, given, packed) => {
  expect(packCredential(auth(style), given)).toBe(packed);
});

test.each([
  ['bearer', '', 'token is missing'],
  ['bearer', 'hunter2\nmore', 'one line'],
  ['bearer', 'hunter2\u200b', 'a header cannot carry'],
  ['basic', 'hunter2', 'user:password'],
  ['aws', 'hunter2', 'secret_access_key is missing'],
  ['aws', '{"hunter2', 'not a JSON object'],
  ['aws', { hunter2: 'x' }, 'unknown name'],
  ['header:a,b', 'hunter2\nb\nc', 'more lines'],
])('%s refuses %j without quoting it', (style, given, cause) => {
  const pack = () => packCredential(auth(style), given);
  expect(pack).toThrow(cause);
  expect(pack).not.toThrow('hunter2');
});

test('named values, JSON and NAME=value lines give the same credential', () => {
  const value = fc.stringMatching(/^[\w/+=:.-]{1,40}$/);
  fc.assert(
    fc.property(value, value, (one, two) => {
      const forms = [{ one, two }, JSON.stringify({ ONE: one, TWO: two }), `ONE=${one}\r\nexport TWO='${two}'`];
      for (const form of forms) expect(JSON.parse(packCredential(auth('header:one,two'), form))).toEqual({ one, two });
    }),
  );
});

test.each(PRESETS)("the $name preset's auth is valid, and its short form reads back", (preset) => {
  expect(authSchema.parse({ ...preset.auth, ...parseAuthStyle(describeAuth(preset.auth)) })).toEqual(preset.auth);
});

test.each([
  [{ 'x-http-method-override': 'delete' }, '', undefined],
  [{ x_http_method_override: 'DELETE' }, '', undefined],
  [{}, '?%5Fmethod=DELETE', undefined],
  [{}, '?$httpMethod=DELETE', undefined],
  [{}, '?_HttpMethod=DELETE', undefined],
  [{}, '?X-HTTP-Method-Override=DELETE', undefined],
  [{}, '', 'a=1&_method=delete'],
  [{ 'content-type': 'application/json' }, '', '{"_method": "DELETE"}'],
  [{ 'content-type': 'application/json; x=urlencoded' }, '', '{"_method": "DELETE"}'],
  [{ 'content-type': 'application/json' }, '', '{"\\u005fmethod": "D\\u0045LETE"}'],
  [
    { 'content-type': 'multipart/form-data' },
    '',
    Buffer.from('--b\r\nContent-Disposition: form-data; name="_method"\r\n\r\nDELETE\r\n--b--'),
  ],
])('a POST with %j %j %j also counts as a DELETE', (headers, query, body) => {
  expect(overridesOf({ method: 'POST', headers, body }, query)).toEqual(['DELETE']);
});

test("a part's long headers do not hide its override", () => {
  const body = `--b\r\nContent-Disposition: form-data; name="_method"\r\nX: ${'x'.repeat(2_000)}\r\n\r\nDELETE\r\n--b--`;
  const headers = { 'content-type': 'multipart/form-data' };
  expect(overridesOf({ method: 'POST', headers, body }, '')).toEqual(['DELETE']);
});

test('text that only mentions an override is none', () => {
  const body = JSON.stringify({ payment_method: 'card', note: '{"_method":"DELETE"} &_method=DELETE' });
  expect(overridesOf({ method: 'POST', headers: { 'content-type': 'application/json' }, body }, '?method=x')).toEqual(
    [],
  );
});

test('a request cannot ask for endless other methods', () => {
  expect(() => overridesOf({ method: 'GET', headers: {} }, '?_method=a,b,c,d,e,f,g,h,i')).toThrow('more than 8');
});

test('one profile of ~/.aws/credentials is taken as it stands, and two are refused', () => {
  const profile = '[default]\r\naws_access_key_id = id\r\naws_secret_access_key = key\r\n';
  expect(JSON.parse(packCredential({ type: 'aws' }, profile))).toEqual({
    access_key_id: 'id',
    secret_access_key: 'key',
  });
  expect(() => packCredential({ type: 'aws' }, profile + profile)).toThrow('unknown name');
});
