import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isObject, MAX_JSON_DEPTH, parseJson, stringifyJson } from '../../server/core/formats/json.ts';

const again = (text) => stringifyJson(parseJson(text));

test.each(['1234567890123456789', '-9007199254740993', '1.0', '1.50', '1E5', '1e400', '-0', '0.1000000000000000055'])(
  '%s keeps its digits',
  (digits) => {
    expect(again(digits)).toBe(digits);
    expect(again(`{ "a" : [ ${digits} , "${digits}\\\\", ${digits}] }`)).toBe(
      `{"a":[${digits},"${digits}\\\\",${digits}]}`,
    );
  },
);

test('an ordinary number is a number', () => {
  expect(parseJson('[1,-2,0.5,1e+21,9007199254740991]')).toEqual([1, -2, 0.5, 1e21, Number.MAX_SAFE_INTEGER]);
});

test.each([
  ['{"a":1.0,"b":2,"a":3.0}', '{"a":3.0,"b":2}'],
  ['{"__proto__":{"admin":1.0}}'],
  ['{"__proto__":1.0,"constructor":1.0}'],
  ['[{"isLosslessNumber":true,"value":"1"},{"text":"1"},{"toJSON":"x"},{"rawJSON":"1"},1.0]'],
  ['["\\ud800",1.0]'],
])('%s is read as JSON.parse reads it', (text, expected = text) => {
  expect(again(text)).toBe(expected);
  expect({}.admin).toBeUndefined();
  if (isObject(parseJson(text))) expect(Object.getPrototypeOf(parseJson(text))).toBe(Object.prototype);
});

test.each(['{1.0:2}', '{"a":1,1.0 \n:2}', '[01.0]', '[1.0.0]', '[1.0 1.0]', '[+1.0]', '[1.]'])(
  '%j is not JSON',
  (text) => {
    expect(() => parseJson(text)).toThrow(SyntaxError);
  },
);

test('nesting is refused past the limit, and brackets in strings do not count', () => {
  const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);
  expect(again(nested(MAX_JSON_DEPTH))).toBe(nested(MAX_JSON_DEPTH));
  expect(() => parseJson(nested(MAX_JSON_DEPTH + 1))).toThrow(/nests more than 256/);
  expect(parseJson(`"\\"${nested(999)}"`)).toBe(`"${nested(999)}`);
});

test('any JSON comes back as it was', () => {
  fc.assert(fc.property(fc.json({ stringUnit: 'binary' }), (text) => void expect(again(text)).toBe(text)));
});

test('any text is accepted, refused and read exactly as by JSON.parse', () => {
  const tokens = ['{', '}', '[', ']', ':', ',', '"', '\\', '"a"', '1.0', '01', '-', '1e', '5', '.', ' ', 'null'];
  const edited = fc
    .tuple(
      fc.constantFrom('{"a":[1.0,"b\\"",-0],"c":2e3}', '[1.0]', '1.0'),
      fc.nat(25),
      fc.nat(4),
      fc.constantFrom(...tokens),
    )
    .map(([text, at, dropped, token]) => text.slice(0, at) + token + text.slice(at + dropped));
  const outcome = (read) => {
    try {
      return read();
    } catch (error) {
      return error.name;
    }
  };
  fc.assert(
    fc.property(edited, (text) => {
      expect(outcome(() => JSON.parse(again(text)))).toEqual(outcome(() => JSON.parse(text)));
    }),
    { numRuns: 3_000 },
  );
});
