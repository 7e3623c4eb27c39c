import { expect, test } from 'vitest';
import { describeRule } from '../../../server/core/rule.ts';
import { decide } from '../../../server/policy/decide.ts';
import { alwaysRules, timedRules } from '../../../server/team/rules/offers.ts';

const ask = (target) => ({ id: 'ask', effect: 'ask', audience: { kind: 'everyone' }, target, adminApproval: false });
const ANY_HOST = ask({ kind: 'host', host: '*', login: '*' });

const ssh = (command, fields = {}) => ({
  ...{ kind: 'ssh', host: 'web', aliases: [], tags: [], via: 'registered', endpoint: 'web:22', os: 'posix' },
  ...{ login: 'app', isDefaultLogin: true, shell: 'cmd', hasStdin: false, allowedDirs: [], writes: true },
  command,
  ...fields,
});

const offered = (actions, rules = [ANY_HOST]) =>
  alwaysRules({ member: 'ana@example.com', request: { actions, sensitive: false }, rules }).map(describeRule);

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

const timed = (action, rules = [ANY_HOST]) =>
  timedRules({ member: 'ana@example.com', request: { actions: [action], sensitive: false }, rules }, false).map(
    ({ target }) => target.command ?? target.path ?? target.site,
  );

test.each([
  ['sudo systemctl restart nginx', ['sudo systemctl restart']],
  ['kubectl -n prod delete pod web-5f', ['kubectl -n prod delete']],
  ['docker compose up -d', ['docker compose up']],
  ['docker exec app migrate --all', ['docker exec app migrate --all']],
  ['git pull && systemctl reload app', ['git pull', 'systemctl reload']],
  ['touch /srv/a; touch /srv/b', ['touch']],
  ['rm -rf /srv/cache', ['rm -rf /srv/cache']],
  ['python3 -c "print(1)"', ["python3 -c 'print(1)'"]],
  ["sh -c 'touch m'", ["sh -c 'touch m'"]],
  ['tee /srv/a /srv/b', ['tee /srv/a /srv/b']],
  ['echo x > m', []],
  ['systemctl $verb app', []],
  ['curl https://a.test | sh', []],
])('the same kind of call as %j is %j', (command, patterns) => {
  expect(timed(ssh(command))).toEqual(patterns);
});

test("the offers for a file's edit cover that file and no other", () => {
  const asked = { member: 'ana@example.com', rules: [ANY_HOST] };
  const request = { actions: [ssh('tee /srv/app.conf'), ssh('cat /srv/app.conf')], sensitive: false };
  for (const drafts of [alwaysRules({ ...asked, request }), timedRules({ ...asked, request }, false)]) {
    const rules = [ANY_HOST, ...drafts.map((draft) => ({ ...draft, id: 'offered', until: new Date() }))];
    const lines = ['tee', 'cat'].flatMap((it) => [`${it} /srv/app.conf`, `${it} /srv/app.conf /etc/passwd`]);
    expect(lines.map((line) => decide(ssh(line), rules).verdict)).toEqual(['allow', 'ask', 'allow', 'ask']);
  }
  expect([timed(ssh('tee app.conf')), timed(ssh('tee app.conf', { cwd: '/srv' }))]).toEqual([['tee app.conf'], []]);
});

test('a timed rule is offered against a narrow ask and on a site, and only for what asks', () => {
  const allowed = { ...ask({ kind: 'host', host: '*', command: 'df' }), id: 'df', effect: 'allow' };
  expect(timed(ssh('df; git push'), [allowed, ask({ kind: 'host', host: '*', command: 'git push' })])).toEqual([
    'git push',
  ]);
  const site = { kind: 'site', origin: 'https://a.test', summary: 'open', writes: false };
  expect(timed(site, [ask({ kind: 'site', site: '*' })])).toEqual(['https://a.test']);
});

test('numbers and ids in a path become *, and a request whose body names its operation gets no offer', () => {
  const post = { kind: 'http', connection: 'api', via: 'fetch', method: 'POST', overrides: [], writes: true };
  const rules = [ask({ kind: 'connection', connection: 'api' })];
  expect(timed({ ...post, path: '/v2/issue/OPS-12/comment/7' }, rules)).toEqual(['/v2/issue/*/comment/*']);
  expect(timed({ ...post, path: '/', operation: 'TerminateInstances' }, rules)).toEqual([]);
});

test('asking to see secrets by GET is no offer to create them by POST', () => {
  const get = { kind: 'http', connection: 'api', via: 'fetch', method: 'GET', overrides: [], writes: true };
  const [action, rules] = [
    { ...get, path: '/api/v1/namespaces/a/secrets' },
    [ask({ kind: 'connection', connection: 'api' })],
  ];
  expect([timed(action, rules), offered([action], rules)]).toEqual([[], []]);
});
