import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseDate } from '../../../server/core/formats/dates.ts';
import { githubConnection } from '../../../server/reach/github/connection.ts';
import { isRawUrl } from '../../../server/reach/github/raw-file.ts';
import { searchEndpoint } from '../../../server/reach/github/search-query.ts';
import * as githubSearch from '../../../server/tools/github-search.ts';

test('a day is read the same in every unambiguous spelling', () => {
  const days = fc.date({ min: new Date('1990-01-01'), max: new Date('2090-01-01'), noInvalidDate: true });
  const spelled = (date, locale, dateStyle) => date.toLocaleDateString(locale, { dateStyle, timeZone: 'UTC' });
  fc.assert(
    fc.property(days, (date) => {
      const day = date.toISOString().slice(0, 10);
      const [y, m, d] = day.split('-').map(Number);
      const spellings = [
        ` ${day} `,
        day.replaceAll('-', ''),
        `${y}/${m}/${d}`,
        spelled(date, 'en-US', 'long').toUpperCase(),
        spelled(date, 'en-US', 'medium'),
        spelled(date, 'en-GB', 'medium'),
        ...(d > 12 || d === m ? [`${d}.${m}.${y}`, `${m}/${d}/${y}`] : []),
      ];
      expect(spellings.map(parseDate)).toEqual(spellings.map(() => day));
    }),
  );
});

test.each(['2026-02-30', '2026-13-01', '5 Marchy 2026', '3/4/26', 'last week', '2026-03-05T25:00', '>2026-03-05'])(
  '%s is not taken for a date',
  (text) => expect(() => parseDate(text)).toThrow(/not a date|no such time/),
);

test('no value adds a qualifier or an operator', () => {
  const pieces = fc.constantFrom('a', 'o/r', ' ', '\n', '"', '“', '\\', ':', 'is:x', 'OR', '-', '(', '&q=', '@');
  const text = fc.array(pieces, { maxLength: 6 }).map((parts) => parts.join(''));
  const accepted = new Set();
  fc.assert(
    fc.property(fc.constantFrom('query', 'author', 'org', 'repo'), text, (name, value) => {
      const { data } = githubSearch.schema.safeParse({ type: 'commits', org: 'o', [name]: value, query: `${value} z` });
      if (!data) return;
      if (value.trim()) accepted.add(name);
      const q = new URLSearchParams(searchEndpoint(data).path.split('?')[1]).get('q');
      expect(q.replace(/"[^"\\]*"/g, 'w')).toMatch(/^((org|repo|author(-email)?):[\w/@.-]+ ){0,2}((?!OR\b)\w+ )*\w+$/);
    }),
  );
  expect([...accepted].sort()).toEqual(['author', 'org', 'query', 'repo']);
});

test.each([
  ['https://gist.githubusercontent.com/u/1/raw/f', 'https://api.github.com', true],
  ['http://gist.githubusercontent.com/u/1/raw/f', 'https://api.github.com', false],
  ['https://gist.ghe.example/raw/f', 'https://ghe.example/api/v3', true],
  ['https://elsewhere.example/f', 'https://ghe.example/api/v3', false],
])('a large file at %s is read for %s: %s', (url, api, expected) => {
  expect(isRawUrl(new URL(url), new URL(api))).toBe(expected);
});

test("a preset connection's address is the API's base, however it is signed", () => {
  const base = { origin: 'https://ghe.example', pathPrefix: '/api/v3' };
  const connections = [{ name: 'ghe', preset: 'github', auth: { type: 'basic' }, memberId: null, ...base }];
  expect(githubConnection({ connections, rules: [] }, 'https://api.github.com').base).toBe(
    'https://ghe.example/api/v3',
  );
});
