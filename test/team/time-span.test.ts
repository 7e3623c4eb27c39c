import { expect, test } from 'vitest';
import { lastStarts } from '../../server/core/wall-clock.ts';
import { parseHours, parseSpan } from '../../server/team/audit/time-span.ts';

// A Monday, the day after Berlin's clocks went forward.
const NOW = Date.parse('2024-04-01T10:00:00Z');
const minute = (date) => date.toISOString().slice(0, 16);

function read(text) {
  const { start, end } = parseSpan(text, 'Europe/Berlin', NOW);
  return [...new Set([minute(start), minute(end)])].join(' ');
}

test.each([
  [
    '2024-03-13T23:00 2024-03-14T23:00',
    ['2024-03-14', ' 2024/3/14 ', '20240314', '14.3.2024', '14/03/2024', '3/14/2024'],
  ],
  [
    '2024-03-13T23:00 2024-03-14T23:00',
    ['14 March 2024', 'MAR 14, 2024', 'March 14th', '14-Mar-2024', 'Thu, 14 Mar 2024'],
  ],
  ['2024-03-14T17:30', ['2024-03-14 18:30', '2024-03-14T18:30:00', '14 mar at 6:30 PM', '1710437400', '1710437400000']],
  ['2024-03-14T17:30', ['2024-03-14T17:30:00.000Z', '2024-03-14 17:30 UTC', 'Thu, 14 Mar 2024 17:30:00 GMT']],
  [
    '2024-03-14T17:30',
    ['2024-03-14T19:30+02:00', '2024-03-14T19:30:00 02:00', '2024-03-14 12:30 -0500', '2024-03-14 19:30:00+02'],
  ],
  ['2024-04-01T08:00', ['2h', '2 Hours ago', 'last 120 min', '-2h', '10am', 'today 10:00']],
  ['2024-03-31T10:00', ['a day ago', 'past day', '24h', 'yesterday 12pm']],
  ['2024-03-30T23:00 2024-03-31T22:00', ['Yesterday', 'sunday', 'last sun']],
  ['2024-03-31T16:00 2024-04-01T06:00', ['Last  Night']],
  ['2023-12-23T23:00 2023-12-24T23:00', ['24 dec']],
])('%s is how %j read', (expected, spellings) => {
  expect(spellings.map(read)).toEqual(spellings.map(() => expected));
});

test.each([
  ['2024-03-31T06:00 2024-03-31T07:00', ['yesterday 08:00-09:00', 'Yesterday 8-9am', 'sunday from 8:00 to 9:00']],
  ['2024-03-14T10:00 2024-03-14T12:00', ['2024-03-14 11:00 – 13:00', '14 mar 11-1pm']],
  ['2024-03-14T21:00 2024-03-15T01:00', ['2024-03-14 22:00-02:00', '2024-03-14 10pm to 2am']],
  ['', ['2024-03-14', '2024-03-14T08:00-09:00', '3-14-2024', '2024-03-14 12:30 -0500']],
])('%j is which hours %j are', (expected, spellings) => {
  const hours = (text) =>
    Object.values(parseHours(text, 'Europe/Berlin', NOW) ?? {})
      .map(minute)
      .join(' ');
  expect(spellings.map(hours)).toEqual(spellings.map(() => expected));
});

test.each(['2024-02-30', '2024-13-01', '2024-03-14 25:00', '13pm', 'soon', '5', '2024', 'march', '3/14/24', '1 2 3 4'])(
  '%s is refused, not guessed',
  (text) => expect(() => read(text)).toThrow('is not a time'),
);

test.each(['03.04.2026', '03/04/2026', '3-4-2026 18:00'])('%s is refused, naming both days that it may be', (text) => {
  expect(() => read(text)).toThrow('may have the day or the month first: write 2026-03-04 or 2026-04-03');
});

test("a chart's days begin at local midnight across a change of the clocks", () => {
  const starts = lastStarts('day', 3, 'Europe/Berlin', NOW);
  expect(starts.map(minute)).toEqual(['2024-03-29T23:00', '2024-03-30T23:00', '2024-03-31T22:00']);
});
