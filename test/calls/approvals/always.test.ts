import { expect, test } from 'vitest';
import { describeRule } from '../../../server/core/rule.ts';
import { alwaysRules } from '../../../server/team/rules/always-allow.ts';

const ask = (target) => ({ id: 'ask', effect: 'ask', audience: { kind: 'everyone' }, target, adminApproval: false });
const ANY_HOST = ask({ kind: 'host', host: '*' });

const ssh = (command, fields = {}) => ({
  ...{ kind: 'ssh', host: 'web', aliases: [], tags: [], via: 'registered', endpoint: 'web:22', os: 'posix' },
  ...{ login: 'app', isDefaultLogin: true, shell: 'cmd', hasStdin: false, allowedDirs: [], writes: true },
  command,
  ...fields,
});

const offered = (actions, rules = [ANY_HOST]) =>
  alwaysRules('ana@example.com', { actions, sensitive: false }, rules).map(describeRule);

test('a fan-out gets one rule for each host, with its login where that is not the default', () => {
  expect(offered([ssh('df -h'), ssh('df -h', { host: 'db', login: 'root', isDefaultLogin: false })])).toEqual([
    'ana@example.com may run `df -h` on web',
    'ana@example.com may run `df -h` on db as root',
  ]);
});

test.each(['ls *', 'df; touch m', 'df > m', '$x', 'df\ntouch m'])('none is offered for %j', (command) => {
  expect(offered([ssh(command)])).toEqual([]);
});

test('none is offered where an ask on the command, or on a site, would win', () => {
  expect(offered([ssh('df')], [ask({ kind: 'host', host: '*', command: 'df' })])).toEqual([]);
  const site = { kind: 'site', origin: 'https://a.test', summary: 'open', writes: false };
  expect(offered([site], [ask({ kind: 'site', site: '*' })])).toEqual([]);
});
