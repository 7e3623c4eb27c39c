import { ReacherError } from '../../core/errors.js';
import { readDay } from '../../core/formats/dates.js';
import { unitMs } from '../../core/formats/durations.js';
import { DAY_MS, HOUR_MS, offsetOf, wallClock } from '../../core/wall-clock.js';

/** What a person's words for a time cover: a date is its whole day, and a moment starts and ends at once. */
export interface Span {
  start: Date;
  end: Date;
}

const LATEST = Date.UTC(9001, 0);
const WEEKDAYS = 'sunday monday tuesday wednesday thursday friday saturday'.split(' ');
const RELATIVE = /^(?:(?:last|past) |-)?(\d{1,4}|an?(?= ))? ?([a-z]+)(?: ago)?$/;
const CLOCK =
  /(?:^|(?<=\d)t| at | )(\d\d?)(?=:| ?[ap]m)(?::(\d\d)(?::(\d\d(?:\.\d+)?))?)? ?([ap]m)? ?(z|utc|gmt)?(?: ?([+-]\d\d?(?::?\d\d)?)|(?<= )(\d\d:\d\d))?$/;

const HOURS = /^(?:(.*?) )?(?:from )?(\d\d?(?::\d\d)?) ?([ap]m)? ?(?:[-–]|to|until) ?(\d\d?(?::\d\d)?) ?([ap]m)?$/;

const tidied = (typed: string): string =>
  typed
    .toLowerCase()
    .replace(/[\s,]+/g, ' ')
    .trim();

/** Reads some hours of one day, such as `yesterday 08:00-09:00` or `10pm to 2am`. Undefined for any other spelling. */
export function parseHours(typed: string, timeZone: string, now: number): Span | undefined {
  const [, day = 'today', from = '', fromHalf, to = '', toHalf] = HOURS.exec(tidied(typed)) ?? [];
  if (!(fromHalf ?? toHalf) && !(from.includes(':') && to.includes(':'))) return undefined;
  const at = (time: string, half = ''): Date =>
    parseSpan(`${day.replace(/ ?from$/, '')} ${time}${half}`, timeZone, now).start;
  const end = at(to, toHalf);
  // `11-1pm` starts in the morning.
  const start = [at(from, fromHalf ?? toHalf), at(from, fromHalf ?? (toHalf && 'am'))].find((it) => it < end);
  if (start) return { start, end };
  const clock = wallClock(timeZone);
  return {
    start: at(from, fromHalf ?? (toHalf && 'pm')),
    end: new Date(clock.instantOf(clock.read(end.getTime()) + DAY_MS)),
  };
}

/** Reads a time in the usual spellings. One without an offset is in `timeZone`. */
export function parseSpan(typed: string, timeZone: string, now: number): Span {
  const text = tidied(typed);
  const span = (start: number, end = start): Span => ({ start: new Date(start), end: new Date(end) });
  if (text === 'now') return span(now);
  if (/^\d{10}(\d{3})?$/.test(text)) return span(Number(text.padEnd(13, '0')));
  const [, amount = '1', unit = ''] = RELATIVE.exec(text) ?? [];
  const length = /^(mo|months?)$/.test(unit) ? 30 * DAY_MS : unitMs(unit);
  if (length) return span(now - (amount.startsWith('a') ? 1 : Number(amount)) * length);

  const clock = wallClock(timeZone);
  const today = Math.floor(clock.read(now) / DAY_MS) * DAY_MS;
  if (text === 'last night') return span(clock.instantOf(today - 6 * HOUR_MS), clock.instantOf(today + 8 * HOUR_MS));

  const time = CLOCK.exec(text);
  const day = dayOf(time ? text.slice(0, time.index) || 'today' : text, today, typed);
  if (!time) return span(clock.instantOf(day), clock.instantOf(day + DAY_MS));
  // In a query string the + of an offset arrives as a space.
  const [, hours, minutes = 0, seconds = 0, half, utc, signed, unsigned] = time;
  if (Number(hours) > (half ? 12 : 23) || Number(minutes) > 59 || Number(seconds) >= 60) throw unreadable(typed);
  const hour = half ? (Number(hours) % 12) + (half === 'pm' ? 12 : 0) : Number(hours);
  const wall = day + hour * HOUR_MS + Number(minutes) * 60_000 + Math.round(Number(seconds) * 1_000);
  const offset = signed ?? (unsigned && `+${unsigned}`);
  return span(utc || offset ? wall - offsetOf(offset ?? '') : clock.instantOf(wall));
}

/** A day's midnight on the wall clock. */
function dayOf(text: string, today: number, typed: string): number {
  if (text === 'today') return today;
  if (text === 'yesterday') return today - DAY_MS;
  const weekday = weekdayOf(text.replace(/^last /, ''));
  if (weekday >= 0) {
    const back = (new Date(today).getUTCDay() - weekday + 7) % 7;
    return today - (back === 0 && text.startsWith('last') ? 7 : back) * DAY_MS;
  }

  const date = text.replace(/[a-z]+/g, (word) => (weekdayOf(word) < 0 ? word : '')).trim();
  const midnightOf = (written: string): number => Date.parse(readDay(written) ?? '');
  const year = new Date(today).getUTCFullYear();
  // A named month without a year is the last one that has come.
  const recent = /[a-z]{3}/.test(date) ? [year, year - 1].map((it) => midnightOf(`${date} ${it}`)) : [];
  const day = recent.find((it) => it <= today) ?? midnightOf(date);
  if (!(day >= 0 && day < LATEST)) throw unreadable(typed);
  return day;
}

function weekdayOf(word: string): number {
  return word.length < 3 ? -1 : WEEKDAYS.findIndex((name) => name.startsWith(word));
}

function unreadable(typed: string): ReacherError {
  return new ReacherError(
    'invalid_input',
    `"${typed}" is not a time: write it like 2026-03-14, 2026-03-14 18:30, yesterday 6pm, 2h or last night`,
  );
}
