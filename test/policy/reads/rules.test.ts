import { expect, test } from 'vitest';
import { describeRule } from '../../../server/core/rule.ts';
import { decideAll } from '../../../server/policy/decide.ts';
import { sshWrites } from '../../../server/policy/host.ts';
import { ruleInputSchema } from '../../../server/team/rules/rule-input.ts';
import { actionOf, each, judge, rule, verdict } from '../ssh-action.ts';

const [reads, sudoReads, ask] = [
  rule('allow', { reads: true }),
  rule('allow', { reads: true, sudo: true }),
  rule('ask'),
];
const verdicts = (rules, ...commands) => commands.map((command) => verdict(rules, command)).join(' ');

test('reads run and the rest asks, or is refused where nothing asks', () => {
  expect(verdicts([reads, ask], 'df -h | sort', 'df -h; touch x', 'cat .env')).toBe('allow ask ask');
  expect(verdicts([reads], 'df -h', 'touch x')).toBe('allow deny');
  expect(verdict([reads, ask], 'ls;'.repeat(3_000))).toBe('ask');
});

test('a deny or a narrow ask on a read still holds', () => {
  const rules = [reads, ask, ...each('deny', 'last'), ...each('ask', 'journalctl')];
  expect(verdicts(rules, 'last', 'journalctl -k', 'ls')).toBe('deny ask allow');
  expect(judge(rules, 'journalctl --rotate').reason).not.toContain('counts as a write');
});

test('the reason names what made it a write', () => {
  expect(judge([reads, ask], 'ls && sed -n -i p f').reason).toBe(
    'Everyone must ask to run commands on any host, which covers `sed -n -i p f`. This counts as a write: `-i` is not known to only read',
  );
  expect(judge([reads], 'sudo systemctl stop x').reason).toMatch(/^No rule allows .*`systemctl stop` is not known/);
  expect(judge([reads, ask], 'sudo ls').reason).toMatch(/no rule allows reads with `sudo`$/);
});

test('sudo before a read is a read only where a rule says so', () => {
  const commands = ['sudo ls', "timeout 5 sudo -u app sh -c 'ls'", 'sudo touch x', 'sudo cat /etc/shadow'];
  expect(verdicts([reads, ask], ...commands)).toBe('ask ask ask ask');
  expect(verdicts([sudoReads, ask], ...commands)).toBe('allow allow ask ask');
  const writes = (rules) => ['ls', 'sudo ls', 'touch x'].map((command) => sshWrites(actionOf(command), rules));
  expect(writes([rule('allow')])).toEqual([false, true, true]);
  expect(writes([rule('allow', { ...sudoReads.target, host: 'db' })])).toEqual([false, true, true]);
  expect(writes([sudoReads])).toEqual([false, false, true]);
});

test('a rule for reads lends no wrapper to a write that another rule allows', () => {
  const rules = [sudoReads, ask, ...each('allow', 'touch')];
  expect(verdicts(rules, 'touch x', 'sudo touch x', 'find . -exec touch {} +', 'ls && touch x')).toBe(
    'allow ask ask allow',
  );
});

test('hosts with and without sudo in one call are judged apart', () => {
  const rules = [reads, ask, rule('allow', { ...sudoReads.target, host: 'web-1' })];
  expect(decideAll([actionOf('sudo ls'), actionOf('sudo ls', { host: 'db' })], rules).verdict).toBe('ask');
});

test('directories on a rule for reads limit its reads', () => {
  const rules = [rule('allow', { reads: true, dirs: ['/var/log'] }), ask];
  expect(verdicts(rules, 'cat /var/log/x', 'cat /etc/hosts', 'touch /tmp/x')).toBe('allow deny ask');
});

test.each([
  ['sort', 'sort -r f', 'sort -o f f'],
  ['sed -n', 'sed -n 1p f', 'sed -n -i 1p f'],
  ['journalctl -u', 'journalctl -u x', 'journalctl -u x --vacuum-time=1s'],
  ['sudo journalctl', 'sudo journalctl -k', 'sudo journalctl --vacuum-time=1s'],
  ['X=1 sort', 'X=1 sort f', 'X=1 sort -o f f'],
  ['find', 'find . -name x', 'find . -delete'],
  ['cat', 'cat f', 'cat < .env'],
  ['kubectl get', 'kubectl get pods', 'kubectl get secrets'],
  ['git branch', 'git branch -a', 'git branch -D main'],
])('an allow on `%s` covers only reads', (pattern, read, write) => {
  expect(verdicts([ask, ...each('allow', pattern)], read, write)).toBe('allow ask');
  expect(judge([ask, ...each('allow', pattern)], write).reason).toContain('This counts as a write');
});

test.each([
  ['sort -o', 'sort -o f f'],
  ['git', 'git push'],
  ['sudo systemctl restart', 'sudo systemctl restart x'],
  ['cat .env', 'cat .env'],
  ["sh -c 'sort -o f f'", "sh -c 'sort -o f f'"],
])('an allow on `%s` is no read, and covers what it says', (pattern, command) => {
  expect(verdict([ask, ...each('allow', pattern)], command)).toBe('allow');
});

test('a rule for reads is an allow, with no command or method', () => {
  const parse = (fields) => ruleInputSchema.safeParse({ effect: 'allow', everyone: true, reads: true, ...fields });
  const said = (fields) => parse(fields).error?.issues[0].message ?? describeRule(parse(fields).data);
  expect(said({ host: 'web', sudo: true })).toBe('Everyone may run reads, also with sudo, on web');
  expect(said({ connection: 'api' })).toBe('Everyone may read from api');
  expect(said({ connection: 'api', path: '/a/**' })).toBe('Everyone may read /a/** on api');
  expect(said({ host: 'web', effect: 'deny' })).toMatch(/only an allow/);
  expect(said({ host: 'web', command: 'ls' })).toMatch(/not both/);
  expect(said({ connection: 'api', methods: ['GET'] })).toMatch(/not both/);
  expect(said({ host: 'web', reads: false, sudo: true })).toMatch(/sudo goes with reads/);
  expect(said({ connection: 'api', sudo: true })).toMatch(/takes no sudo/);
  expect(said({ site: '*' })).toMatch(/takes no reads/);
});

test('an allow on a command covers no line in which csh would find another', () => {
  const rules = [ask, ...each('allow', 'curl')];
  const escaping = String.raw`curl "\"; touch x; \"" \"`;
  const afterWord = String.raw`curl "\"a\"; touch x; echo "\"`;
  const json = String.raw`curl -d "{\"text\": \"a; b\"}" x`;
  expect(verdicts(rules, escaping, afterWord, `${json} #"`, json)).toBe('ask ask ask allow');
  expect(judge(rules, afterWord).reason).toContain('use single quotes');
});
