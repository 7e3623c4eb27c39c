import { expect, test } from 'vitest';
import { parseInput } from '../../server/core/input.ts';
import { misspelling, namedBy } from '../../server/policy/spelling.ts';
import { meantRules } from '../../server/team/apply/meant-rules.ts';
import { ruleInputSchema } from '../../server/team/rules/rule-input.ts';

const connection = (name, pathPrefix) => ({ name, origin: 'https://git.example.com', pathPrefix, memberId: null });
const NAMED = namedBy([{ name: 'web-1', tags: ['prod'] }], [connection('api', ''), connection('v3', '/api/v3')]);
const problemWith = (fields) =>
  misspelling(parseInput(ruleInputSchema, { effect: 'deny', everyone: true, ...fields }), NAMED);
const onPath = (path, connection = 'api') => ({ connection, path });

test.each([
  [{ host: 'web-1, web-2' }, 'a rule for each of web-1 and web-2'],
  [{ host: 'web-1 web-2' }, 'a rule for each of web-1 and web-2'],
  [{ host: 'tag: prod, tag: lab' }, 'each of tag:prod and tag:lab'],
  [{ host: 'root@web-1' }, 'the host web-1 and the login root'],
  [{ host: 'tag: prod' }, 'is written tag:prod'],
  [{ host: 'tags=prod' }, 'is written tag:prod'],
  [{ host: 'prod' }, 'the tag is written tag:prod'],
  [{ host: 'all' }, 'every host is written *'],
  [{ host: 'web-1:22' }, 'is written web-1'],
  [{ host: 'ssh://web-1/' }, 'is written web-1'],
  [{ host: 'web-1.example.com.' }, 'is written web-1.example.com'],
  [{ host: "'*'" }, 'is written *'],
  [{ host: '[::1]:22' }, 'is written ::1'],
  [{ host: '10.0.0.0/8' }, 'is a range'],
  [{ host: 'web-[12]' }, 'no pattern but *'],
  [{ host: 'web-{1,2}' }, 'no pattern but *'],
  [{ host: 'web-.*' }, 'no pattern but *'],
  [{ host: 'group:prod' }, 'is no name'],
  [{ host: '*', login: 'root, admin' }, 'each of root and admin'],
  [{ host: '*', login: 'root admin' }, 'each of root and admin'],
  [{ host: '*', login: 'root@web-1' }, 'is written root'],
  [{ host: '*', command: 'reboot,shutdown' }, 'is a list'],
  [{ host: '*', command: 'reboot shutdown' }, 'is a list'],
  [{ host: '*', command: 'rm -rf /, reboot' }, 'is a list'],
  [{ host: '*', command: 'DROP TABLE' }, 'is SQL'],
  [{ host: '*', command: 'delete from users' }, 'is SQL'],
  [onPath('/a/**, /b/**'), 'each of /a/** and /b/**'],
  [onPath('/a/** /b/**'), 'each of /a/** and /b/**'],
  [onPath('/users/{id}'), 'is written /users/*'],
  [onPath('/users/:id/keys/<key>'), 'is written /users/*/keys/*'],
  [onPath('GET /pay/**'), 'the method GET and the path /pay/**'],
  [onPath('/admin/.*'), 'is written /admin/**'],
  [onPath('^/admin/.*$'), 'is written /admin/**'],
  [onPath('/admin**'), 'is written /admin*/**'],
  [onPath('/**.pem'), 'is written /**/*.pem'],
  [onPath('/{a,b}/**'), 'no pattern but'],
  [onPath('git.example.com/admin/**'), 'is written /admin/**'],
  [onPath('/admin/**', 'v3'), 'such as /api/v3/admin/**'],
  [onPath('/api', 'v3'), 'is outside v3'],
  [onPath('/api/v3/admin/**'), 'belongs to the connection v3'],
])('a deny on %j is told its right spelling', (fields, spelling) => {
  expect(problemWith(fields)).toContain(spelling);
});

test.each([
  ...['*', 'web-*', 'tag:prod', 'tag:*', '10.0.*', 'fd7a:115c::1', 'pi.tail1234.ts.net', 'not-yet'].map((host) => ({
    host,
  })),
  ...['root', '*', 'corp\\admin', 'ana@corp.example', 'pc$'].map((login) => ({ host: '*', login })),
  ...['rm -rf /', 'cut -d, -f1', 'systemctl reboot', 'su - root', 'mount -o remount,rw', "grep 'a, b'"].map(
    (command) => ({ host: '*', command }),
  ),
  ...['/**', '/a/*/b/**', '/v1/x:cancel', '/ids/1,2', '/My Files/**', '/f.*', '/$batch', '/%7Bid%7D'].map((path) =>
    onPath(path),
  ),
  ...['/api/v3/admin/**', '/**/admin', '/api/*/admin', '/API/V3'].map((path) => onPath(path, 'v3')),
])('%j means what it says', (fields) => {
  expect(problemWith(fields)).toBeUndefined();
});

const draft = (fields) => parseInput(ruleInputSchema, { effect: 'deny', everyone: true, ...fields });

test.each([
  [{ host: 'web-1, web-2' }, [{ host: 'web-1' }, { host: 'web-2' }]],
  [{ host: 'tag: prod' }, [{ host: 'tag:prod' }]],
  [{ host: 'tag: prod, tag: lab' }, [{ host: 'tag:prod' }, { host: 'tag:lab' }]],
  [{ host: 'root@web-1:22' }, [{ host: 'web-1', login: 'root' }]],
  [{ host: '*', login: 'root, admin' }, ['root', 'admin'].map((login) => ({ host: '*', login }))],
  [{ host: '*', command: 'reboot,halt' }, ['reboot', 'halt'].map((command) => ({ host: '*', command }))],
  [onPath('/a/**, /b/{id}'), [onPath('/a/**'), onPath('/b/*')]],
  [onPath('GET /pay/**'), [{ ...onPath('/pay/**'), methods: ['GET'] }]],
  [onPath('/admin/**', 'v3'), [onPath('/api/v3/admin/**', 'v3')]],
  [onPath('/api/v3/admin/**'), [onPath('/api/v3/admin/**', 'v3')]],
])('in a team file, %j is taken as it is meant', (fields, meant) => {
  expect(meantRules(draft(fields), NAMED)).toEqual(meant.map(draft));
});

test.each([
  { host: 'web-1 web-2' },
  { host: 'tag: prod, lab' },
  { host: 'root@web-1, web-2' },
  { host: 'root@web-1', login: 'app' },
  { host: 'web-1, 10.0.0.0/8' },
  { host: 'prod' },
  { host: '*', login: 'root:wheel' },
  { host: '*', command: 'rm -rf /, reboot' },
  { ...onPath('GET /pay/**'), methods: ['POST'] },
  { ...onPath('POST /pay/**'), effect: 'allow', reads: true },
  { ...onPath('/api/v3/admin/**'), effect: 'ask' },
  onPath('/api/v2/**', 'v3'),
  onPath('"/a", /b'),
])('in a team file, %j is left to be refused', (fields) => {
  expect(meantRules(draft(fields), NAMED)).toEqual([draft(fields)]);
  expect(problemWith(fields)).toBeDefined();
});
