import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseCommands } from '../../../server/core/browser/command.ts';
import { ALIASES, VERBS } from '../../../server/core/browser/verbs.ts';
import { webOrigin } from '../../../server/reach/browser/origin.ts';
import { stepsOf } from '../../../server/reach/browser/page/dialect.ts';
import { recorded } from '../../../server/tools/browser.ts';
import { timesTheRuns } from '../../support/runs.ts';
import { quote } from './fixtures.ts';

const words = (text) => parseCommands(text).map(({ verb, args, flags }) => [verb, ...args, ...flags]);

describe('as people and models write it', () => {
  test.each([
    [`fill @e2 "O'Brien"`, ['fill', '@e2', "O'Brien"]],
    [`fill @e2 O'Brien  Jr`, ['fill', '@e2', "O'Brien  Jr"]],
    ['fill @e2 "--version"', ['fill', '@e2', '--version']],
    ['fill e2 “two words”', ['fill', '@e2', 'two words']],
    ['fill @e2 ""', ['fill', '@e2', '']],
    ['fill @e2 "a\r\nb"', ['fill', '@e2', 'a\nb']],
    ['fill @e2 "C:\\new $HOME `id`"', ['fill', '@e2', 'C:\\new $HOME `id`']],
    ['  agent-browser  Click [ref=e7] \r\n', ['click', '@e7']],
    ['click a[title="Sign in"]', ['click', 'a[title="Sign in"]']],
    ['goto Example.COM./a?b=1&c=2#d', ['open', 'https://example.com/a?b=1&c=2#d']],
    ['open localhost:3000', ['open', 'https://localhost:3000/']],
    ['snapshot -i -d 3', ['snapshot', '--interactive', '--depth', '3']],
    ['find role button click --name="Save all"', ['find', 'role', 'button', 'click', '--name', 'Save all']],
    ['find label Email fill "a b" --exact', ['find', 'label', 'Email', 'fill', 'a b', '--exact']],
    ['select @e1 "-- none --" b', ['select', '@e1', '-- none --', 'b']],
    ['scroll DOWN 500px', ['scroll', 'down', '500']],
    ['eval document.querySelector("a") && 1', ['eval', 'document.querySelector("a") && 1']],
    ['eval "a" + "b"', ['eval', '"a" + "b"']],
    ['eval -b MSsx', ['eval', '1+1']],
    ['tabs', ['tab list']],
  ])('%s', (text, expected) => expect(words(text)).toEqual([expected]));

  test('commands are separated by lines or &&', () => {
    expect(words('fill @e1 a b && back\n\nfill @e2 "c && d" && reload')).toEqual([
      ['fill', '@e1', 'a b'],
      ['back'],
      ['fill', '@e2', 'c && d'],
      ['reload'],
    ]);
  });
});

test.each([
  ...['download @e1 a', 'pdf a', 'state save a', 'connect 9222', 'install', 'plugin add a', 'cookies']
    .concat(['batch "open a"', 'get cdp-url', 'set headers {}', 'constructor', '--session other snapshot'])
    .map((text) => [text, /is not an allowed command/]),
  ...['click @e1 --new-tab', 'snapshot --cdp 9222', 'wait --download a', 'close --all', 'read --llms full'].map(
    (text) => [text, /is not an allowed flag/],
  ),
  ...[
    'file:///etc/hostname',
    'javascript:alert(1)',
    'data:text/html,a',
    'chrome://version',
    'view-source:http://a',
  ].map((url) => [`tab new ${url}`, /Only .*http/]),
  ['upload @e1 /etc/hostname', /never by a path/],
  ['press Nonsense', /no such key/],
  ['type @e1 {{totp:a}}', /whole text of fill/],
  ['find label a fill', /what to fill/],
  ['read https://example.com', /Did not expect/],
  ['screenshot /tmp/a.png', /No file is written/],
  ['click "--new-tab"', /looks like a flag/],
  ['wait --text "--fn"', /looks like a flag/],
  ['wait 99999', /up to 30000/],
  ['type @e1 {{secret:a}}', /whole text of fill/],
  ['fill @e1 "x{{secret:a}}"', /whole text of fill/],
  ['fill @e1 "open', /never closed/],
  ['fill @e1', /missing/],
  ['tab "new"', /without quotes/],
  ['close\nback', /last command/],
  [' \n', /empty/],
])('%j is refused, with the cause', (text, cause) => expect(() => parseCommands(text)).toThrow(cause));

test('size and count are limited', () => {
  expect(() => parseCommands('back\n'.repeat(51))).toThrow(/at most 50/);
  expect(() => parseCommands(`eval ${'1'.repeat(50_000)}`)).toThrow(/longer than/);
});

test('every way to run a script is marked as one', () => {
  const commands = parseCommands('eval 1\nevaluate 1\nwait --fn a\nwait -f a\nwait 5 --fn=a');
  expect(commands.map(({ scripted, effect }) => [scripted, effect])).toEqual(Array(5).fill([true, 'acts']));
});

describe('for any input', () => {
  const flags = [...VERBS.values()].flatMap((verb) => Object.keys(verb.flags ?? {}));
  const hostile = ['--cdp', '--new-tab', '"--download"', '--stdin', '-b', 'file:///a', '{{secret:a}}', '__proto__'];
  const plain = ['@e1', '"a b"', "'", '"', '\\', '&&', '\n', '5', 'fill', 'text', 'http://a.test', '[', '\0'];
  const piece = fc.oneof(
    fc.constantFrom(...flags, ...hostile),
    fc.constantFrom(...plain),
    fc.string({ unit: 'binary' }),
  );
  const address = fc
    .array(fc.constantFrom(...'http: // a . .. : 80 @ [ ] ::1 % %2e # ? < > \\ * é 0x7f xn--'.split(' ')), {
      minLength: 1,
    })
    .map((parts) => parts.join(''));
  const line = fc
    .tuple(
      fc.constantFrom(...VERBS.keys(), ...ALIASES.keys(), 'find title', 'find label a fill', 'npx', ''),
      fc.array(fc.tuple(fc.constantFrom(' ', ' ', ' ', '', '=', '\t', '\r', '\u00a0'), fc.oneof(piece, address)), {
        maxLength: 4,
      }),
    )
    .map((parts) => parts.flat(2).join(''));
  const soup = fc.array(line, { minLength: 1, maxLength: 2 }).map((lines) => lines.join('\n'));
  const text = fc.string({ unit: 'grapheme' }).filter((it) => !it.includes('\r\n'));

  test('it is refused as invalid, or only listed verbs, flags and web URLs come out', () => {
    let accepted = 0;
    const property = fc.property(soup, (input) => {
      let commands;
      try {
        commands = parseCommands(input);
      } catch (error) {
        expect(error.code).toBe('invalid_input');
        return;
      }
      accepted++;
      for (const command of commands) {
        const allowed = [...Object.keys(VERBS.get(command.verb).flags ?? {}), '--base64'];
        const passed = stepsOf(
          { ...command, args: command.types ? command.args.slice(0, -1) : command.args },
          'a',
        ).flat();
        expect(passed.filter((word) => /^--?[a-z]/i.test(word) && !allowed.includes(word))).toEqual([]);
        if (command.url && command.url !== 'about:blank') expect(webOrigin(command.url)).toMatch(/^https?:/);
        expect(command.scripted).toBe(command.verb === 'eval' || passed.includes('--fn'));
      }
    });
    fc.assert(property, timesTheRuns(10));
    expect(accepted).toBeGreaterThan(50);
  });

  test('quoted text is typed as it is', () => {
    fc.assert(fc.property(text, (it) => void expect(words(`fill @e1 ${quote(it)}\nback`)[0][2]).toBe(it)));
  });

  test('typed text is not recorded, however the call is spelt', () => {
    const start = fc.constantFrom(
      'fill @e1',
      'type @e1',
      'keyboard type',
      'find label a fill',
      'dialog accept',
      'fil a',
    );
    const key = fc.constantFrom('command', ' Command', 'text');
    fc.assert(
      fc.property(start, key, text, fc.boolean(), (verb, name, around, quoted) => {
        const typed = `${around}hunter2${around}`;
        const input = { [name]: `${verb} ${quoted ? quote(typed) : typed}` };
        expect(JSON.stringify(recorded(input))).not.toContain('hunter2');
      }),
    );
    expect(recorded({ command: 'press h\npress Shift+KeyU\npress Enter' }).command).toBe(
      'press [typed]\npress [typed]\npress Enter',
    );
  });
});
