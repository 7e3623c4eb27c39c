import { ReacherError } from '../errors.js';

const MONTHS = 'january february march april may june july august september october november december'.split(' ');
const WITH_TIME = /^(\d{4}-\d\d-\d\d)[t ](\d\d:\d\d(?::\d\d)?)(?:\.\d+)? ?(?:z|utc|([+-]\d\d):?(\d\d))?$/;

/** Reads a date in any unambiguous spelling as `YYYY-MM-DD`, or with a time as `YYYY-MM-DDTHH:MM:SSZ`. */
export function parseDate(typed: string): string {
  const text = typed.normalize('NFKC').trim().toLowerCase();
  const [, day, time, hours = '+00', minutes = '00'] = WITH_TIME.exec(text) ?? [];
  if (!day) return parseDay(text);
  const instant = new Date(`${parseDay(day)}T${time}${hours}:${minutes}`);
  if (Number.isNaN(instant.getTime())) throw invalid(`"${text}" has no such time`);
  return instant.toISOString().replace('.000', '');
}

function parseDay(text: string): string {
  const day = readDay(text);
  if (!day) throw invalid(`"${text}" is not a date; write it as YYYY-MM-DD`);
  return day;
}

/** The day that lower-case text names, as `YYYY-MM-DD`, if it names one. Throws if it may be either of two. */
export function readDay(text: string): string | undefined {
  const parts = text
    .replace(/^(\d{4})(\d\d)(\d\d)$/, '$1-$2-$3')
    .replace(/(\d)(?:st|nd|rd|th)\b(?: of\b)?/, '$1')
    .split(/[\s,./-]+/)
    .filter(Boolean);
  const readings = new Set(
    (parts.length === 3 ? ordersOf(parts) : []).flatMap(([year, month, day]) => dayOf(year, month, day) ?? []),
  );
  const [only, other] = readings;
  if (other) throw invalid(`"${text}" may have the day or the month first: write ${only} or ${other}`);
  return only;
}

/** Each way to read three parts as year, month and day. */
function ordersOf([a = '', b = '', c = '']: string[]): [string, string, string][] {
  if (/^\d{4}$/.test(a)) return [[a, b, c]];
  return [
    [c, a, b],
    [c, b, a],
  ];
}

function dayOf(year: string, month: string, day: string): string | undefined {
  if (!/^\d{4}$/.test(year) || !/^\d\d?$/.test(day)) return undefined;
  const named = month.length >= 3 ? MONTHS.findIndex((name) => name.startsWith(month)) + 1 : month;
  const written = `${year}-${String(named).padStart(2, '0')}-${day.padStart(2, '0')}`;
  // Date takes 30 February for a day in March.
  return new Date(`${written}T00:00Z`).toJSON()?.startsWith(written) ? written : undefined;
}

function invalid(why: string): ReacherError {
  return new ReacherError('invalid_input', why);
}
