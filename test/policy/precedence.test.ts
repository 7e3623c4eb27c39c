import { describe, expect, test } from 'vitest';
import { parseDuration, timeLeft } from '../../server/core/formats/durations.ts';
import { describeTarget } from '../../server/core/rule.ts';
import { decide, decideAll } from '../../server/policy/decide.ts';
import { mayReachHost } from '../../server/policy/host.ts';
import { openTargets } from '../../server/policy/open.ts';
import { actionOf, each, rule, verdict } from './ssh-action.ts';

describe('an ask', () => {
  const root = { login: 'root', isDefaultLogin: false };

  test('opens only the logins that an allow would', () => {
    expect(verdict([rule('ask')], 'ls')).toBe('ask');
    expect(verdict([rule('ask')], 'ls', root)).toBe('deny');
    expect(verdict([rule('ask', { login: 'root' })], 'ls', root)).toBe('ask');
    expect(verdict([rule('ask', { login: 'root' })], 'ls', { ...root, login: 'corp\\root' })).toBe('deny');
    expect(mayReachHost(actionOf('ls'), [rule('ask')], root)).toBe(false);
  });

  test('still tightens every login, and opens no further command there', () => {
    expect(verdict([rule('ask'), rule('allow', { login: '*' })], 'ls', root)).toBe('ask');
    const rules = [rule('ask'), rule('allow', { login: 'root', command: 'ls' })];
    expect(['ls', 'ls; touch m'].map((line) => verdict(rules, line, root))).toEqual(['allow', 'deny']);
  });

  test('does not open a login on the second host of a call because it is the default on the first', () => {
    const actions = [actionOf('ls', { login: 'root' }), actionOf('ls', { host: 'web-2', ...root })];
    expect(decideAll(actions, [rule('ask')])).toMatchObject({ verdict: 'deny', action: { host: 'web-2' } });
  });
});

describe('a timed allow', () => {
  const timed = (target, fields) => rule('allow', target, { until: new Date(0), ...fields });
  const adminAsk = rule('ask', {}, { adminApproval: true });

  test('beats a narrow ask and its doubts, which a lasting allow does not', () => {
    const asks = each('ask', 'systemctl restart');
    for (const line of ['systemctl restart app', 'systemctl $verb app']) {
      expect([timed(), rule('allow')].map((it) => verdict([...asks, it], line))).toEqual(['allow', 'ask']);
    }
  });

  test('beats an ask for an admin only if another admin made it', () => {
    expect(verdict([adminAsk, timed()], 'ls')).toBe('admin');
    expect(verdict([adminAsk, timed({ command: 'ls' }, { answersOnly: true })], 'ls')).toBe('admin');
    expect(verdict([adminAsk, timed({}, { byOtherAdmin: true })], 'ls')).toBe('allow');
  });

  test('never beats a deny, the doubt about one, or a directory limit', () => {
    const rules = [timed({}, { byOtherAdmin: true }), ...each('deny', 'reboot')];
    expect(['reboot', '$x'].map((line) => verdict(rules, line))).toEqual(['deny', 'admin']);
    expect(verdict([timed(), rule('ask', { dirs: ['/srv'] })], 'cat /etc/hosts')).toBe('deny');
  });

  test('beats an ask on a repository that is called by its id', () => {
    const on = (it, path) => ({ ...it, target: { kind: 'connection', connection: 'gh', path } });
    const rules = [on(rule('allow')), on(rule('ask'), '/repos/acme/app/**')];
    const action = {
      kind: 'http',
      connection: 'gh',
      service: 'github',
      method: 'GET',
      overrides: [],
      path: '/repositories/7/issues',
    };
    expect([rules, [...rules, on(timed())]].map((it) => decide(action, it).verdict)).toEqual(['ask', 'allow']);
  });

  test('from an approval answers asks and opens nothing', () => {
    const answer = timed({ command: 'touch' }, { answersOnly: true });
    expect(['touch m', 'touch m; ls'].map((line) => verdict([rule('ask'), answer], line))).toEqual(['allow', 'ask']);
    expect(verdict([answer], 'touch m')).toBe('deny');
    expect(mayReachHost(actionOf('ls'), [answer])).toBe(false);
    const rules = [
      { ...answer, target: { kind: 'site', site: 'http://a.test' } },
      { ...rule('ask'), target: { kind: 'site', site: 'https://a.test' } },
    ];
    expect(decide({ kind: 'site', origin: 'http://a.test' }, rules).verdict).toBe('deny');
  });
});

test('a length of time is read as people write it', () => {
  expect(['90m', '1h30m', ' 1.5 Hours ', '1 h 30 min'].map(parseDuration)).toEqual(Array(4).fill(5_400_000));
  for (const text of ['2', '', '0m', '-1h', '1,5h', '2 months', '400d', 'h'])
    expect(() => parseDuration(text), text).toThrow('30m');
  expect([10e3, 9e5, 72e5, 54e5, 9e7].map((ms) => timeLeft(new Date(ms), 0))).toEqual([
    'under a minute',
    '15 min',
    '2 h',
    '1 h 30 min',
    '1 d 1 h',
  ]);
});

describe('what is open', () => {
  const hosts = [{ name: 'web-1', address: '10.0.0.1', login: 'app', os: 'posix', tags: ['lab'] }];
  const open = (...rules) => openTargets(rules, { hosts, connections: [{ name: 'api' }] }).map(describeTarget);
  const on = (effect, target) => ({ ...rule(effect), target });
  const api = (effect, fields) => on(effect, { kind: 'connection', connection: 'api', ...fields });

  test.each([
    [rule('allow', { host: 'tag:lab' }), rule('deny')],
    [rule('allow', { host: 'tag:other' }), rule('deny')],
    [rule('allow', { host: 'tag:lab' }), rule('deny', { host: 'web-*' })],
    [rule('ask', { host: 'web-1' }), rule('deny', { host: 'tag:lab' })],
    [rule('allow', { host: 'web-1' }), rule('deny', { login: 'app' })],
    [rule('allow', { command: 'systemctl stop app' }), rule('deny', { command: 'systemctl stop' })],
    [api('allow', { methods: ['GET'], path: '/a/b/**' }), api('deny', { path: '/a/**' })],
    [api('allow'), api('deny')],
    [on('allow', { kind: 'site', site: 'https://a.b.test' }), on('deny', { kind: 'site', site: 'https://*.b.test' })],
  ])('leaves out what a deny closes (%#)', (opening, deny) => {
    expect(open(opening)).toHaveLength(1);
    expect(open(opening, deny)).toEqual([]);
  });

  test('keeps what a deny closes only in part', () => {
    expect(open(rule('allow'), rule('deny', { command: 'reboot' }), rule('deny', { login: 'root' }))).toHaveLength(1);
    expect(
      open(api('allow', { path: '/a/**' }), api('deny', { path: '/a/*' }), api('deny', { methods: ['PUT'] })),
    ).toHaveLength(1);
  });
});
