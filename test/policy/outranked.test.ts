import { expect, test } from 'vitest';
import { outrankedBy } from '../../server/policy/outranked.ts';
import { ruleInputSchema } from '../../server/team/rules/rule-input.ts';

const hosts = new Map([['web-1', { name: 'web-1', login: 'app', tags: ['prod'] }]]);
const members = [{ email: 'ana@example.com', groups: ['dev'] }];
const ANA = { member: 'ana@example.com' };
const ruleOf = (effect, fields) => ({
  id: effect,
  ...ruleInputSchema.parse({ effect, everyone: !fields.member && !fields.group, ...fields }),
});

test.each([
  [true, { host: 'web-1' }, 'ask', { host: 'web-1' }],
  [true, { host: 'web-1', ...ANA }, 'ask', { host: 'tag:prod', group: 'dev' }],
  [true, { host: 'web-*' }, 'ask', { host: '*' }],
  [true, { host: 'web-1', command: 'systemctl status' }, 'ask', { host: 'web-*', command: 'systemctl' }],
  [true, { host: 'web-1', reads: true, for: '1h' }, 'deny', { host: 'web-1', login: 'app' }],
  [true, { connection: 'api', path: '/a/b' }, 'ask', { connection: 'api', path: '/a/**' }],
  [true, { site: 'https://a.example.com' }, 'ask', { site: '*' }],
  [false, { host: 'web-1', reads: true }, 'ask', { host: 'web-1' }],
  [false, { host: 'web-1', for: '1h' }, 'ask', { host: 'web-1' }],
  [false, { host: 'web-1' }, 'ask', { host: 'web-1', command: 'rm' }],
  [false, { host: 'web-1', command: 'rmdir' }, 'deny', { host: 'web-1', command: 'rm' }],
  [false, { host: 'web-1' }, 'deny', { host: 'web-1', login: 'root' }],
  [false, { host: 'web-*' }, 'ask', { host: 'web-1' }],
  [false, { host: 'tag:prod' }, 'deny', { host: 't*' }],
  [false, { host: 'web-1' }, 'ask', { host: 'web-1', group: 'dev' }],
  [false, { host: 'web-1', ...ANA }, 'ask', { host: 'web-1', group: 'ops' }],
  [false, { connection: 'api', reads: true }, 'ask', { connection: 'api', methods: ['POST'] }],
  [false, { connection: 'web-1' }, 'deny', { host: '*' }],
])('outranked is %s for an allow on %j, by the %s on %j', (expected, allowed, effect, guarded) => {
  const [allow, guard] = [ruleOf('allow', allowed), ruleOf(effect, guarded)];
  expect(outrankedBy({ rules: [allow, guard], hosts, members })(allow)).toBe(expected ? guard : undefined);
});
