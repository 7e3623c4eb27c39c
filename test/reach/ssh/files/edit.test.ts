import { applyPatch } from 'diff';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { diffOf } from '../../../../server/reach/ssh/files/diff.ts';
import { applyEdits, inStyleOf } from '../../../../server/reach/ssh/files/edit.ts';
import { decode, linesOf, mask, unmask } from '../../../../server/reach/ssh/files/text.ts';
import { createScrubber } from '../../../../server/vault/scrubber.ts';

const [SHORT, LONG] = ['s3cr3t-pw', 'a long secret\nof two lines'];
const scrub = createScrubber([SHORT, LONG]);
const edited = (text, ...pairs) => {
  const edits = pairs.map(([old, added]) => ({ old, new: added }));
  return applyEdits(decode(Buffer.from(text, 'latin1')), edits, scrub).toString('latin1');
};

test('an edit changes its own bytes and no others, whatever they are', () => {
  const bytes = fc.uint8Array().map((it) => Buffer.from(it).toString('latin1'));
  const property = fc.property(bytes, bytes, (before, after) => {
    expect(edited(`${before}<old text>${after}`, ['old text', '$& new'])).toBe(`${before}<$& new>${after}`);
  });
  fc.assert(property);
});

test('masking hides whole secrets, keeps the lines, and can be undone', () => {
  const part = fc.constantFrom(` ${SHORT} `, LONG, '[REDACTED]', ' ', '\n', 'long', 'e');
  const property = fc.property(fc.array(part), (parts) => {
    const text = parts.join('');
    const masked = mask(text, scrub);
    expect(unmask(masked)).toBe(text);
    for (const secret of masked.hidden) expect(scrub(secret)).toMatch(/^(\[REDACTED\])+$/);
    expect(linesOf(masked).join('').split('\n')).toHaveLength(text.split('\n').length);
  });
  fc.assert(property);
});

test('a diff turns the old text into the new, also past its limit of work', () => {
  const text = fc.string({ unit: fc.constantFrom('a', 'b', '\n', '\n'), maxLength: 40 });
  const check = (before, after) => void expect(applyPatch(before, diffOf('f', before, after))).toBe(after);
  fc.assert(fc.property(text, text, check));
  const lines = (word) => `same\n${Array.from({ length: 3_000 }, (_, index) => `${word}${index}\n`).join('')}end`;
  check(lines('a'), lines('b'));
});

test.each([
  ['a\r\nb\nc\r\n', [['a\nb', 'x\ny']], 'x\r\ny\nc\r\n'],
  ['a\nb\n', [['a\r\n', 'x\r\ny\r\n']], 'x\ny\nb\n'],
  ['a\r\nb', [['\nb', '\nb\nc']], 'a\r\nb\r\nc'],
  ['caf\xe9', [['é', 'è']], 'caf\xe8'],
  [`a=${SHORT} t`, [['t', 'u']], `a=${SHORT} u`],
  [
    'a',
    [
      ['a', 'b'],
      ['b', 'c'],
    ],
    'c',
  ],
])('%j with %j', (text, pairs, expected) => expect(edited(text, ...pairs)).toBe(expected));

test.each([
  ['aaa', ['aa', 'b'], /more than once/],
  ['caf\xe9', ['caf', '你'], /encoding lacks/],
  [`a=${SHORT}`, ['=s', '=s'], /does not occur/],
  [`a=${SHORT}`, ['a=', 'a=x'], /uncover/],
  [`a=${SHORT}`, ['ACTED]', ''], /uncover/],
])('%j refuses %j', (text, pair, error) => expect(() => edited(text, pair)).toThrow(error));

test('new content takes the style of the text that it replaces', () => {
  const over = (bytes, content) => inStyleOf(decode(bytes), content);
  expect(over(Buffer.from('\ufeffa\r\n', 'utf16le'), 'é\n')).toEqual(Buffer.from('\ufeffé\r\n', 'utf16le'));
  expect(over(Buffer.from('é\n', 'latin1'), 'è\r\n')).toEqual(Buffer.from('è\n', 'latin1'));
  expect(over(Buffer.from([0, 255, 13, 10]), 'é\n')).toEqual(Buffer.from('é\n'));
});
