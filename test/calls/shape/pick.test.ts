import fc from 'fast-check';
import { expect, test } from 'vitest';
import { outline } from '../../../server/calls/shape/outline.ts';
import { pick } from '../../../server/calls/shape/pick.ts';
import { extendPath, parsePath, pickSchema } from '../../../server/core/formats/pick-path.ts';

const issue = {
  id: 7,
  user: { login: 'ada' },
  closed_at: null,
  labels: [{ name: 'bug', tags: [{ n: 1 }, { n: 2 }] }, { tags: [] }],
  '@odata.nextLink': 'next',
};

test.each([
  ['id', 7],
  ['closed_at', null],
  ['user', { login: 'ada' }],
  ...['user.login', '.user.login', '$.user.login', 'user["login"]', "user['login']"].map((path) => [path, 'ada']),
  ...['labels[].name', 'labels[*].name', 'labels.name', 'labels.[].name'].map((path) => [path, ['bug', null]]),
  ...['labels[0].name', 'labels.0.name', 'labels[-2].name'].map((path) => [path, 'bug']),
  ['labels[].tags[].n', [[1, 2], []]],
  ['@odata.nextLink', 'next'],
  ['["@odata.nextLink"]', 'next'],
])('%s gives %j, under its own name', (path, value) => {
  expect(pick(issue, [path])).toEqual({ value: { [path]: value }, unmatched: [] });
  expect(pick([issue, issue], [path]).value).toEqual([{ [path]: value }, { [path]: value }]);
});

test.each(['nope', 'id.x', 'labels[9]', 'labels[].nope', 'labels.length', 'user.*.nope', 'constructor', '__proto__'])(
  '%s finds nothing, and is named',
  (path) => expect(pick(issue, ['id', path])).toEqual({ value: { id: 7 }, unmatched: [path] }),
);

test('a path may name the top-level list itself', () => {
  expect(pick([issue], ['[].id']).value).toEqual([{ '[].id': 7 }]);
  expect(pick([issue, {}], ['[0].id']).value).toEqual({ '[0].id': 7 });
  expect(pick([['a', 'b']], ['[1]']).value).toEqual([{ '[1]': 'b' }]);
  expect(pick([], ['id'])).toEqual({ value: [], unmatched: [] });
});

test('an error that a 200 reports is kept', () => {
  const errors = [{ message: 'No such field' }];
  expect(pick({ data: null, errors }, ['data.viewer']).value).toEqual({ errors });
  expect(pick({ id: 1, errors: [], error: null }, ['id']).value).toEqual({ id: 1 });
});

test.each(['', 'a..b', 'a[', 'a[b]', 'a[0]b', 'a.', '["\\x"]'])('%j is refused as a path', (path) => {
  expect(pickSchema.safeParse([path]).error.issues[0].message).toMatch(/is not a path/);
});

test.each([
  ['id, user.login,', ['id', 'user.login']],
  [
    ['id,user.login', 'a'],
    ['id', 'user.login', 'a'],
  ],
  [`id,x["a,b"],['c,d']`, ['id', 'x["a,b"]', "['c,d']"]],
])('%j is the paths %j', (given, paths) => expect(pickSchema.parse(given)).toEqual(paths));

test('a flood of bad paths is not parsed past the limit', () => {
  expect(pickSchema.safeParse(Array(100_000).fill('[')).error.issues.length).toBeLessThanOrEqual(102);
});

test('any steps, spelled as a path, are read back and reach their value', () => {
  const step = fc.oneof(
    fc.string({ unit: fc.constantFrom(...'a$.[]"\'\\ ,*é\n0') }),
    fc.constant('__proto__'),
    fc.nat(3),
  );
  fc.assert(
    fc.property(fc.array(step, { maxLength: 6 }), (rest) => {
      const steps = ['top', ...rest];
      const path = steps.reduce(extendPath, '');
      const value = steps.reduceRight(
        (inner, s) => (typeof s === 'string' ? { [s]: inner } : [...Array(s).fill(0), inner]),
        'leaf',
      );
      expect(parsePath(path)).toEqual(steps);
      expect(pickSchema.parse(`${path}, ${path}`)).toEqual([path, path]);
      expect(pick(value, [path]).value).toEqual({ [path]: 'leaf' });
    }),
  );
});

test('any text is refused by name, or picks without a crash', () => {
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(...'ab.[]01-*$"\'\\ ,') }), fc.jsonValue(), (text, value) => {
      const { data, error } = pickSchema.safeParse([text]);
      if (error) expect(error.issues[0].message).toMatch(/is not a path/);
      else expect(pick(value, data).value).toBeTypeOf('object');
    }),
  );
});

test('an outline fits its room, and each of its paths finds something', () => {
  fc.assert(
    fc.property(fc.oneof(fc.object(), fc.array(fc.object())), fc.integer({ min: 2, max: 2_000 }), (any, room) => {
      const value = JSON.parse(JSON.stringify(any));
      const paths = outline(value, room);
      expect(JSON.stringify(paths).length).toBeLessThanOrEqual(room);
      expect(pick(value, pickSchema.parse(paths.slice(0, 100))).unmatched).toEqual([]);
    }),
  );
});

test('an outline spells out shallow paths first', () => {
  const top = ['id', 'user.login', 'closed_at'];
  const last = '["@odata.nextLink"]';
  expect(outline([issue], 999)).toEqual([...top, 'labels[].name', 'labels[].tags[].n', last]);
  expect(outline([issue], 70)).toEqual([...top, 'labels', last]);
});
