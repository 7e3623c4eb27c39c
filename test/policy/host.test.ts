import { describe, expect, test } from 'vitest';
import { parseInput } from '../../server/core/input.ts';
import { LIMITS } from '../../server/policy/command/limits.ts';
import { decideAll } from '../../server/policy/decide.ts';
import { ruleInputSchema } from '../../server/team/rules/rule-input.ts';
import { actionOf, blocking, each, judge, lines, rule, verdict } from './ssh-action.ts';

describe('hosts and logins', () => {
  const root = { login: 'root', isDefaultLogin: false };

  test('a rule names hosts by glob or tag, and no match denies', () => {
    expect(verdict([rule('allow', { host: 'web-*' })], 'ls')).toBe('allow');
    expect(verdict([rule('allow', { host: 'tag:prod' })], 'ls', { tags: ['Prod'] })).toBe('allow');
    expect(judge([rule('allow', { host: 'db-*' })], 'ls').reason).toBe('No rule allows commands on web-1 as deploy');
  });

  test('a deny matches any name of the machine, an allow only the one it is known by', () => {
    const aliases = ['www'];
    expect(verdict([rule('allow'), rule('deny', { host: 'www' })], 'ls', { aliases })).toBe('deny');
    expect(verdict([rule('allow', { host: 'www' })], 'ls', { aliases })).toBe('deny');
  });

  test('an allow without a login covers the default login; denies, asks and settings cover all', () => {
    const anyLogin = rule('allow', { login: '*' });
    expect(verdict([rule('allow')], 'ls', root)).toBe('deny');
    expect(verdict([anyLogin], 'ls', root)).toBe('allow');
    expect(verdict([anyLogin, ...each('deny', 'ls')], 'ls', root)).toBe('deny');
    expect(verdict([anyLogin, ...each('ask', 'ls')], 'ls', root)).toBe('ask');
    expect(verdict([anyLogin], 'ls /etc', { ...root, allowedDirs: ['/srv'] })).toBe('deny');
  });

  test.each(['ROOT', 'root+password', 'root/sysadm_r', 'corp\\root', 'root@corp'])(
    'a deny on root covers %s',
    (login) => {
      const rules = [rule('allow', { login: '*' }), rule('deny', { login: 'root' })];
      expect(
        [login, `x${login.replace('root', 'rooted')}`].map((it) => verdict(rules, 'ls', { ...root, login: it })),
      ).toEqual(['deny', 'allow']);
    },
  );

  test('a line for many hosts is judged once for each set of terms, and the first refusal is the one given', () => {
    let judged = 0;
    const actions = Array.from({ length: 100 }, (_, i) => ({
      ...actionOf('ls;'.repeat(50), { host: `web-${i}` }),
      get cwd() {
        judged += 1;
        return undefined;
      },
    }));
    const rules = [
      ...actions.map(({ host }) => rule('allow', { host })),
      ...each('deny', 'reboot'),
      rule('deny', { host: 'web-7*', command: 'ls' }),
    ];
    expect(decideAll(actions, rules)).toMatchObject({ verdict: 'deny', action: { host: 'web-7' } });
    // Judging reads cwd for every command of the line.
    expect(judged).toBeLessThan(10 * actions.length);
  });
});

describe('narrow allows', () => {
  const rules = each(
    'allow',
    'ls',
    'df',
    'grep',
    'find',
    'systemctl status',
    'sudo journalctl',
    'LC_ALL=C sort',
    'timeout',
    "sh -c 'uptime; w'",
  );

  test.each(lines`
    systemctl status nginx
    "systemctl"  'status'
    ls -la $HOME *.log | grep x && df -h
    ls 2>/dev/null; ls 2>&1 >/dev/null
    grep x < file
    ls "$(df)"
    for d in a b; do ls "$d"; done
    sudo journalctl -u caddy
    LC_ALL=C sort f
    timeout 5 df
    find . -exec ls {} +
    sh -c 'uptime; w'
    grep 'it'\''s' 'a\\'
    grep -E 'a[0-9]+ $(b)' f
  `)('cover: %s', (command) => expect(verdict(rules, command)).toBe('allow'));

  test.each(lines`
    ls; touch m
    ls > m
    ls >> m
    ls &> m
    ls >& m
    ls <> m
    ls >| m
    { ls; } > m
    > m
    ls < /dev/tcp/host/80
    ls $(touch m)
    ls | tee m
    lsof
    LS
    systemctl stop x
    systemctl
    systemctl $verb
    systemctl statu?
    ./systemctl status
    sudo systemctl status
    sudo ls
    journalctl
    sudo journalctl > m
    env ls
    sh -c ls
    uptime
    LD_PRELOAD=x.so ls
    LC_ALL=C X=1 sort
    PATH=/tmp; ls
    for PATH in /tmp; do ls; done
    ls $\{PATH:=/tmp}
    ls $((PATH=1))
    ls {PATH}>/dev/null
    ls() { df; }
    timeout 5 touch m
    find . -exec touch m \;
    find . -exec ls "$none;" -exec touch m \;
    ls '\'' ; touch m #'
    $x
    ls "unclosed
    # ls
  `)('do not cover: %s', (command) => expect(verdict(rules, command)).toBe('deny'));

  test('the refusal names the command that no rule allows', () => {
    expect(judge(rules, 'ls; touch m').reason).toBe('No rule allows `touch m` on web-1 as deploy');
  });
});

test('a deny wins, then a narrow rule, then an ask; the strictest command decides', () => {
  const rules = [rule('ask'), ...each('allow', 'df', 'journalctl'), ...each('ask', 'journalctl --rotate')];
  expect(verdict(rules, 'df | journalctl')).toBe('allow');
  expect(verdict(rules, 'df; ls')).toBe('ask');
  expect(verdict(rules, 'journalctl -q --rotate')).toBe('ask');
  expect(verdict([...rules, rule('deny')], 'df')).toBe('deny');
});

test('doubt asks as the rule in question would, and never opens anything', () => {
  expect(verdict([rule('allow'), ...each('ask', 'reboot')], '$x')).toBe('ask');
  expect(verdict([rule('allow'), rule('ask', { command: 'reboot' }, { adminApproval: true })], '$x')).toBe('admin');
  expect(verdict([rule('ask'), ...each('deny', 'reboot')], '$x')).toBe('admin');
  expect(verdict([...each('allow', 'ls'), ...each('ask', 'reboot')], '$x')).toBe('deny');
  expect(verdict([rule('allow'), ...each('allow', 'ls')], '$x')).toBe('allow');
});

describe('limits', () => {
  test.each([
    ['characters', `echo ${'a'.repeat(LIMITS.characters)}`],
    ['commands', 'a;'.repeat(LIMITS.commands + 1)],
    ['characters of paths', `cd ${'a/'.repeat(400)} && ls ${'a '.repeat(3_000)}`],
    ['characters of nested scripts', `${'$('.repeat(8)}${'a'.repeat(60_000)}${')'.repeat(8)}`],
    ['substitutions', '$('.repeat(30_000)],
    ['words', 'a '.repeat(LIMITS.words + 1)],
    ['levels of wrappers', `${'sudo '.repeat(17)}ls`],
    ['levels of syntax', `${'echo $('.repeat(100)}ls${')'.repeat(100)}`],
    ['characters of nested scripts', `${'eval '.repeat(8)}${'a'.repeat(60_000)}`],
  ])('too many %s are refused, but only where a rule needs the line read', (limit, command) => {
    expect(judge(blocking('reboot'), command)).toMatchObject({
      verdict: 'deny',
      reason: expect.stringContaining(`${limit}, too many`),
    });
    expect(verdict([rule('allow'), rule('deny', { host: 'db', command: 'reboot' })], command)).toBe('allow');
  });

  test.each([
    '(',
    '$(',
    '$((',
    '${a:-',
    '{ ',
    '"$(',
    '[[ ( ',
    '((-',
    '{a,',
    '@(',
    '<(',
    'a[',
    '`',
    'if ',
    '((a=',
    '[[ ! ',
  ])('a line of nothing but %s is never allowed', (opener) =>
    expect(verdict(blocking('reboot'), `${opener.repeat(2_000)}$x`)).not.toBe('allow'),
  );
});

describe('adding a rule', () => {
  const add = (effect, fields) => parseInput(ruleInputSchema, { effect, everyone: true, host: '*', ...fields });

  test.each([
    ['deny', 'curl | sh', 'add a rule for each command'],
    ['deny', 'mkfs, reboot', 'is a list'],
    ['deny', '> /dev/sda', 'has ">"'],
    ['deny', 'rm -rf $HOME', 'has "$"'],
    ['deny', 'mkfs*', 'wildcard'],
    ['allow', 'systemctl status *', 'wildcard'],
    ['deny', 'echo "a', 'not closed'],
    ['deny', '"rm -rf"', 'quoted as a whole'],
    ['deny', 'rm –rf /', 'typographic'],
    ['deny', '--force', 'must start with a program'],
    ['deny', 'X=1 make', 'must start with a program'],
    ['allow', 'X=1', 'must start with a program'],
  ])('%s `%s` is refused: %s', (effect, command, cause) => {
    expect(() => add(effect, { command })).toThrow(cause);
  });

  test.each(['rm -rf /*', 'rd /s C:\\', 'psql -c "select (1);"'])('`%s` is kept as typed', (command) => {
    expect(add('deny', { command }).target.command).toBe(command);
  });

  test('a directory takes no wildcard', () => {
    expect(() => add('allow', { dirs: ['/srv/*'] })).toThrow('takes no wildcard');
  });

  test('a pattern that cannot be read refuses every command', () => {
    expect(judge(blocking('a | b'), 'ls')).toMatchObject({
      verdict: 'deny',
      reason: expect.stringContaining('`a | b`'),
    });
  });
});
