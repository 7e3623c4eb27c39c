import { ReacherError } from '../errors.js';

const UNITS: [spellings: RegExp, ms: number][] = [
  [/^(s|secs?|seconds?)$/, 1_000],
  [/^(m|mins?|minutes?)$/, 60_000],
  [/^(h|hrs?|hours?)$/, 3_600_000],
  [/^(d|days?)$/, 86_400_000],
  [/^(w|weeks?)$/, 604_800_000],
];
const PART = /(\d+(?:\.\d+)?) ?([a-z]+) ?/g;
const MAX_MS = 366 * 86_400_000;

export function unitMs(unit: string): number | undefined {
  return UNITS.find(([spellings]) => spellings.test(unit))?.[1];
}

/** Reads `30m`, `2 hours` or `1h30m` as milliseconds. */
export function parseDuration(typed: string): number {
  const text = typed.toLowerCase().replace(/\s+/g, ' ').trim();
  const ms = [...text.matchAll(PART)].reduce(
    (sum, [, count, unit = '']) => sum + Number(count) * (unitMs(unit) ?? Number.NaN),
    0,
  );
  if (text.replace(PART, '') === '' && ms >= 1_000 && ms <= MAX_MS) return Math.round(ms);
  throw new ReacherError(
    'invalid_input',
    'expected a length of time with its unit, such as 30m, 2h or 7d, up to a year',
  );
}

/** The time from now until `end`, in its two largest units. */
export function timeLeft(end: Date, now = Date.now()): string {
  const minutes = Math.max(0, Math.round((end.getTime() - now) / 60_000));
  const hours = Math.floor(minutes / 60);
  const parts =
    hours >= 24 ? [`${Math.floor(hours / 24)} d`, `${hours % 24} h`] : [`${hours} h`, `${minutes % 60} min`];
  return parts.filter((part) => !part.startsWith('0')).join(' ') || 'under a minute';
}

/** An instant as people read it. The reader's time zone is not known, so it says UTC. */
export function inUtc(at: Date, { seconds = false } = {}): string {
  return `${at
    .toISOString()
    .slice(0, seconds ? 19 : 16)
    .replace('T', ' ')} UTC`;
}
