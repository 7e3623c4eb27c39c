import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { timesTheRuns } from '../support/runs.ts';
import { EVERYDAY } from './everyday-commands.ts';
import { startShells } from './real-shell.ts';
import { blocking, each, judge, rule, verdict } from './ssh-action.ts';

const quote = (text) => `'${text.replaceAll("'", `'\\''`)}'`;
const doubleQuote = (text) => `"${text.replace(/[$`"\\]/g, '\\$&')}"`;

/** Each runs the script it is given, with its stderr left alone. */
const RUNS = [
  (script) => `true && { ${script}\n}`,
  (script) => `true\n${script}`,
  (script) => `( ${script}\n) | cat`,
  (script) => `if true; then ${script}\nfi`,
  (script) => `for i in 1; do ${script}\ndone`,
  (script) => `echo "$( ${script}\n)"`,
  (script) => `x=\`${script.replace(/[$`\\]/g, '\\$&')}\n\``,
  (script) => `eval ${quote(script)}`,
  (script) => `bash -c ${doubleQuote(script)}`,
  (script) => `env -u A B=1 nice -n 1 bash -ec ${quote(script)}`,
  (script) => `timeout -k 1 60 bash -c ${quote(script)}`,
  (script) => `echo a | xargs -n 1 bash -c ${quote(script)}`,
  (script) => `bash <<< ${quote(script)}`,
];
/** Each only holds the script as text. */
const HOLDS = [(script) => `: ${quote(script)}`, (script) => `x=${doubleQuote(script)}`];

const spellings = (word) =>
  fc
    .array(
      fc.constantFrom(
        (c) => c,
        quote,
        doubleQuote,
        (c) => `\\${c}`,
        (c) => `$'\\x${c.charCodeAt(0).toString(16)}'`,
      ),
      {
        minLength: word.length,
        maxLength: word.length,
      },
    )
    .map((styles) => styles.map((style, index) => style(word[index])).join(''));
const layers = (kinds) => fc.array(fc.constantFrom(...kinds), { maxLength: 4 });
const nest = (script, wraps) => wraps.reduce((inner, wrap) => wrap(inner), script);

test('a blocked program is refused under any quoting and nesting', () => {
  fc.assert(
    fc.property(spellings('reboot'), layers(RUNS), (name, wraps) => {
      expect(verdict(blocking('reboot'), nest(name, wraps))).toBe('deny');
    }),
  );
});

test('a line is refused exactly when bash would run the blocked program', async () => {
  const shells = startShells({ PATH: process.env.PATH, HOME: '/' });
  onTestFinished(shells.stop);
  await fc.assert(
    fc.asyncProperty(spellings('expr'), layers([...RUNS, ...HOLDS]), async (name, wraps) => {
      const line = nest(`${name} 40 + 2 >&2`, wraps);
      const stderr = await shells.run('bash', line);
      // Fish reads a backslash before a closing quote differently, so such a line may be asked about.
      const harmless = line.includes("\\'") ? ['allow', 'admin'] : ['allow'];
      expect(stderr === '42' ? ['deny'] : harmless).toContain(verdict(blocking('expr'), line));
    }),
    timesTheRuns(1 / 3),
  );
});

test('nesting never hides a path from a directory limit', () => {
  const rules = [rule('allow', { dirs: ['/srv/app'] })];
  fc.assert(
    fc.property(spellings('/etc/x'), layers(RUNS), (path, wraps) => {
      expect(verdict(rules, nest(`cat ${path}`, wraps), { cwd: '/srv/app' })).toBe('deny');
    }),
  );
});

const STRICTNESS = ['allow', 'ask', 'admin', 'deny'];
const anyRule = fc
  .tuple(
    fc.constantFrom('allow', 'allow', 'ask', 'deny'),
    fc.constantFrom(undefined, undefined, 'git', 'sudo', 'rm -rf', 'systemctl status', 'grep'),
    fc.constantFrom(undefined, undefined, undefined, ['/srv'], ['/var']),
    fc.boolean(),
  )
  .map(([effect, command, dirs, admin]) =>
    rule(effect, { command, dirs: effect === 'deny' ? undefined : dirs }, { adminApproval: admin && effect === 'ask' }),
  );
const anyRules = fc.array(anyRule, { maxLength: 6 });
const anyLine = fc.constantFrom(...EVERYDAY, '$x', 'rm $x');

test('the order of the rules changes neither verdict nor reason', () => {
  const orders = anyRules.chain((rules) =>
    fc.tuple(fc.constant(rules), fc.shuffledSubarray(rules, { minLength: rules.length })),
  );
  fc.assert(
    fc.property(orders, anyLine, ([rules, shuffled], line) => {
      expect(judge(shuffled, line)).toEqual(judge(rules, line));
    }),
  );
});

test('one more deny, or one more command, never loosens a verdict', () => {
  fc.assert(
    fc.property(anyRules, anyLine, anyLine, (rules, line, next) => {
      const strictness = (...args) => STRICTNESS.indexOf(verdict(...args));
      expect(strictness([...rules, ...each('deny', 'git')], line)).toBeGreaterThanOrEqual(strictness(rules, line));
      expect(strictness(rules, `${line}\n${next}`)).toBeGreaterThanOrEqual(strictness(rules, line));
    }),
  );
});

const FRAGMENTS = [
  ...' \n\t;&|(){}[]<>\'"`\\$#*?~=!%^@,-/\0é',
  ...'$( ${ $(( <<E <<< && .. sudo sh -c eval xargs find -exec cd env pwsh ls for do done if case'.split(' '),
];
const noise = fc.array(fc.constantFrom(...FRAGMENTS, ' ', ' ', ' '), { maxLength: 25 }).map((parts) => parts.join(''));
const anyShell = fc.record({ os: fc.constantFrom('posix', 'windows'), shell: fc.constantFrom('cmd', 'powershell') });

test('no noise after a blocked command gets it through, or makes the reader throw', () => {
  fc.assert(
    fc.property(noise, anyShell, (text, action) => {
      expect(verdict(blocking('reboot', 'rm -rf /'), `reboot\n${text}`, { ...action, allowedDirs: ['/srv'] })).toBe(
        'deny',
      );
      expect(verdict(each('allow', 'ls'), `touch m\nls ${text}`, action)).toBe('deny');
    }),
    timesTheRuns(3),
  );
});
