import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { connectionFor, reachesPrivate } from '../../server/core/connection.ts';
import { parseUrl } from '../../server/core/formats/url.ts';
import { decide } from '../../server/policy/decide.ts';
import { matchesGlob } from '../../server/policy/glob.ts';
import { timesTheRuns } from '../support/runs.ts';

const rule = (effect, target = {}) => ({
  id: JSON.stringify([effect, target]),
  effect,
  audience: { kind: 'everyone' },
  target: { kind: 'connection', connection: 'api', ...target },
  adminApproval: false,
});
const judge = (rules, method, path, overrides = []) =>
  decide({ kind: 'http', connection: 'api', via: 'fetch', method, path, overrides }, rules);
const verdict = (...args) => judge(...args).verdict;

test('a deny wins, then a narrow rule, then an ask; no match denies', () => {
  const get = { methods: ['GET'] };
  expect(verdict([rule('allow', get), rule('deny')], 'GET', '/')).toBe('deny');
  expect(verdict([rule('allow', get), rule('ask')], 'GET', '/')).toBe('allow');
  expect(verdict([rule('allow', get), rule('ask')], 'POST', '/')).toBe('ask');
  expect(verdict([rule('allow', get), rule('ask', { path: '/a' })], 'GET', '/a')).toBe('ask');
  expect(verdict([rule('allow', { connection: 'other' })], 'GET', '/')).toBe('deny');
});

test('a deny matches however an accent is composed', () => {
  expect(verdict([rule('allow'), rule('deny', { path: '/cafe\u0301' })], 'GET', '/caf%C3%A9')).toBe('deny');
});

test('a method override counts as the method', () => {
  expect(verdict([rule('allow'), rule('deny', { methods: ['DELETE'] })], 'POST', '/', ['DELETE'])).toBe('deny');
  expect(verdict([rule('allow', { methods: ['GET'] })], 'POST', '/', ['GET'])).toBe('deny');
});

test.each([
  ['/repos/*/issues', '/repos/a/issues', 'allow'],
  ['/repos/*/issues', '/repos/a/b/issues', 'deny'],
  ['/repos/*/issues', '/repos//issues', 'deny'],
  ['/repos/*/issues', '/repos/a%2Fb/issues', 'deny'],
  ['/repos/**', '/repos', 'allow'],
  ['/repos/**', '/repos/a%2Fb/c', 'allow'],
  ['/repos/**', '/Repos/a', 'deny'],
  ['/repos/**', '/repos/../admin', 'deny'],
  ['/repos/**', '/repos/%2e%2e%2fadmin', 'deny'],
  ['/repos/**', '/repos/..;/admin', 'deny'],
  ['/repos/**', '/repos/%252e%252e/admin', 'deny'],
  ['/projects/a%2Fb/**', '/projects/a%2fb/issues', 'allow'],
  ['/projects/a%2Fb/**', '/projects/a/b/issues', 'deny'],
  ['/users/a@b.example', '/users/a%40b.example', 'allow'],
])('allow %s: %s is %s', (glob, path, expected) => {
  expect(verdict([rule('allow', { path: glob })], 'GET', path)).toBe(expected);
});

test.each([
  '/ADMIN/x',
  '//admin/x',
  '/admin/',
  '/a/../admin/x',
  '/%61dmin/x',
  '/admin%2Fx',
  '/a\\..\\admin',
  '/admin;v=1/x',
  '/admin%3F/x',
])('deny /admin/** covers %s', (path) =>
  expect(verdict([rule('allow'), rule('deny', { path: '/admin/**' })], 'GET', path)).toBe('deny'),
);

test('a long path is judged, unless it also has many readings', () => {
  const rules = [rule('allow', { path: '/a/**' })];
  const long = `/a${'/b%20'.repeat(3_000)}`;
  const layered = '/x/%252e;v//y\\z';
  expect([long, `/a${layered}`].map((path) => verdict(rules, 'GET', path))).toEqual(['allow', 'allow']);
  expect(() => verdict(rules, 'GET', long + layered)).toThrow('too many layers');
});

describe('for any rules', () => {
  const pathOf = (...segments) =>
    fc.array(fc.constantFrom(...segments), { maxLength: 4 }).map((parts) => `/${parts.join('/')}`);
  const method = fc.constantFrom('GET', 'POST', 'HEAD');
  const path = pathOf('a', 'b', 'A', '..', '.', '%2e%2e', 'a%2Fb', '');
  const target = fc.record(
    { methods: fc.array(method, { minLength: 1 }), path: pathOf('a', 'b', '*', '**') },
    { requiredKeys: [] },
  );
  const rules = fc.array(
    fc.tuple(fc.constantFrom('allow', 'allow', 'ask', 'deny'), target).map((it) => rule(...it)),
    { maxLength: 5 },
  );
  const strictness = (...args) => ['allow', 'ask', 'deny'].indexOf(verdict(...args));

  test('their order never matters', () => {
    fc.assert(
      fc.property(
        rules,
        method,
        path,
        (all, m, p) => void expect(judge(all.toReversed(), m, p)).toEqual(judge(all, m, p)),
      ),
    );
  });

  test('another deny never loosens a verdict', () => {
    fc.assert(
      fc.property(
        rules,
        target,
        method,
        path,
        (all, t, m, p) => strictness([...all, rule('deny', t)], m, p) >= strictness(all, m, p),
      ),
    );
  });

  test('a path is judged at least as strictly as the URL standard would read it', () => {
    const standard = (p) => new URL(`https://api.example${p}`).pathname;
    fc.assert(
      fc.property(rules, method, path, (all, m, p) => strictness(all, m, p) >= strictness(all, m, standard(p))),
      timesTheRuns(10),
    );
  });

  test('no spelling of a denied path is allowed', () => {
    const slash = fc.constantFrom(
      '/',
      '//',
      '/./',
      '/x/../',
      '%2F',
      '%252f',
      '\\',
      '%5c',
      ';v=1/',
      '/x/%2e%2E/',
      '/x/..;/',
    );
    const spelled = fc.tuple(
      fc.constantFrom('/', '//', '/./', '/x/../', '/../'),
      fc.constantFrom('admin', 'ADMIN', '%61dmin', '%2541dmin'),
      slash,
      fc.constantFrom('keys', 'Keys', 'key%73'),
      fc.constantFrom('', '/', '/.', ';v', '%00.png', '%3Fx', '%23'),
    );
    fc.assert(
      fc.property(spelled, fc.constantFrom('/admin/keys', '/*/keys', '/admin/**', '/**/k*s'), (parts, glob) => {
        let outcome;
        try {
          outcome = verdict([rule('allow'), rule('deny', { path: glob })], 'GET', parts.join(''));
        } catch (error) {
          outcome = error.code;
        }
        expect(['deny', 'invalid_input']).toContain(outcome);
      }),
    );
  });

  test('a path glob agrees with the regular expression that it stands for', () => {
    const source = (part) => (part === '**' ? '(/[^/]+)*' : `/(?=[^/])${part.replaceAll('*', '[^/]*')}`);
    const parts = (...all) => fc.array(fc.constantFrom(...all), { minLength: 1, maxLength: 6 });
    fc.assert(
      fc.property(parts('a', 'b', '*', '**', 'a*', '*b'), parts('a', 'b', 'ab', 'ba'), (glob, segments) => {
        const path = `/${segments.join('/')}`;
        const expected = new RegExp(`^${glob.map(source).join('')}$`).test(path) ? 'allow' : 'deny';
        expect(verdict([rule('allow', { path: `/${glob.join('/')}` })], 'GET', path)).toBe(expected);
      }),
    );
  });

  test('a glob agrees with the regular expression that it stands for', () => {
    const text = (...chars) => fc.string({ unit: fc.constantFrom(...chars), maxLength: 8 });
    fc.assert(
      fc.property(
        text('a', 'b', '*'),
        text('a', 'b'),
        (glob, it) => matchesGlob(glob, it) === new RegExp(`^${glob.replaceAll('*', '.*')}$`).test(it),
      ),
    );
  });
});

describe('choosing a connection', () => {
  const connections = [
    { name: 'wild', origin: 'https://*.example.com', pathPrefix: '', memberId: null },
    { name: 'root', origin: 'https://api.example.com', pathPrefix: '', memberId: null },
    { name: 'v2', origin: 'https://api.example.com', pathPrefix: '/v2', memberId: null },
  ];
  const chosen = (url) => connectionFor(connections, parseUrl(url))?.name;

  test.each([
    ['API.Example.com.:443/v2/x', 'v2'],
    ['https://api.example.com/v20', 'root'],
    ['https://a.b.example.com', 'wild'],
    ['https://example.com', undefined],
    ['https://evilexample.com', undefined],
    ['https://api.example.com:8443', undefined],
    ['http://api.example.com', undefined],
  ])('%s is %s', (url, name) => expect(chosen(url)).toBe(name));

  test.each(['éxn--', 'éxn--.example.com.', 'é.example.com'])('%s is invalid, or its origin parses again', (host) => {
    let origin;
    try {
      origin = parseUrl(host).origin;
    } catch (error) {
      return expect(error.code).toBe('invalid_input');
    }
    expect(new URL(origin).origin).toBe(origin);
  });

  test.each([
    'https://api.example.com/v2/../x',
    'https://api.example.com@evil.example',
    'https://api.example.com\\.evil.example',
  ])('%s is refused', (url) => expect(() => chosen(url)).toThrow());

  test('only an exact origin that an admin typed or marked may be private', () => {
    const [wild, exact] = connections;
    const variants = [exact, { ...wild, private: true }, wild, { ...exact, preset: 'x' }, { ...exact, memberId: 'm' }];
    expect(variants.map(reachesPrivate)).toEqual([true, true, false, false, false]);
  });
});

describe('a write that is sent as GET', () => {
  const disguised = (rules) =>
    decide(
      { kind: 'http', connection: 'api', via: 'fetch', method: 'GET', path: '/', overrides: [], writes: true },
      rules,
    ).verdict;

  test('is judged as POST', () => {
    expect(disguised([rule('allow', { methods: ['GET'] }), rule('ask')])).toBe('ask');
    expect(disguised([rule('allow', { methods: ['POST'] }), rule('ask')])).toBe('allow');
    expect(disguised([rule('allow'), rule('deny', { methods: ['POST'] })])).toBe('deny');
  });

  test('is still stopped by a deny on GET', () => {
    expect(disguised([rule('allow'), rule('deny', { methods: ['GET'] })])).toBe('deny');
  });
});

test.each([
  ['github', '/repos/acme/secret/**', '/repositories/7', 'deny'],
  ['github', '/repos/acme/secret/**', '/repositories/7x/issues', 'deny'],
  ['github', '/repos/acme/secret/**', '/user/repos', 'allow'],
  ['github', '/repos/*/prod-*/hooks', '/repositories/7/hooks', 'deny'],
  ['github', '/repos/*/prod-*/hooks', '/repositories/7/issues', 'allow'],
  ['github', '/repos/acme/**', '/repositories/7/issues', 'deny'],
  ['github', '/orgs/acme/members', '/organizations/7/members', 'deny'],
  ['gitlab', '/api/v4/projects/acme%2Fsecret/**', '/api/v4/projects/7/issues', 'deny'],
  ['gitlab', '/api/v4/projects/acme%2Fsecret/**', '/api/v4/projects/3m%2Fweb/issues', 'allow'],
  ['gitlab', '/api/v4/projects/8/**', '/api/v4/projects/7/issues', 'allow'],
  ['github', '/repositories/7/**', '/repos/acme/secret/issues', 'deny'],
  ['github', '/repositories/7/hooks', '/repos/acme/secret/issues', 'allow'],
  ['github', '/repositories/7/**', '/repositories/8/issues', 'allow'],
  ['github', '/repositories/7/**', '/user/repos', 'allow'],
  ['github', '/repositories/**', '/repos/acme/web', 'allow'],
  ['gitlab', '/api/v4/projects/8/**', '/api/v4/projects/acme%2Fsecret/issues', 'deny'],
  ['gitea', '/admin/**', '/api/v1/admin/users', 'deny'],
  ['gitea', '/admin/**', '/api/v1/repos/acme/admin', 'allow'],
  ['gitea', '/git/admin/**', '/git/API/v1/admin/users', 'deny'],
  ['gitea', '/repos/acme/secret/**', '/api/v1/repositories/7', 'deny'],
  ['gitlab', '/projects/acme%2Fsecret/**', '/api/v4/projects/7/issues', 'deny'],
  ['cloudflare', '/zones/*/dns_records/**', '/client/v4/zones/z/dns_records/r', 'deny'],
  ['slack', '/admin.*', '/api/admin.users.list', 'deny'],
  [undefined, '/admin/**', '/api/v1/admin/users', 'allow'],
  [undefined, '/repos/acme/secret/**', '/repositories/7', 'allow'],
])('on %s, beside a deny on %s, the verdict on %s is %s', (service, denied, path, expected) => {
  const action = { kind: 'http', connection: 'api', via: 'fetch', method: 'GET', path, overrides: [], service };
  expect(decide(action, [rule('allow'), rule('deny', { path: denied })]).verdict).toBe(expected);
});
