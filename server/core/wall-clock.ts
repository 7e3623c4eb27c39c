import { z } from 'zod';

export const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;

/** Converts between instants and a zone's wall-clock times, which are counted as if they were UTC. */
export interface WallClock {
  read(instant: number): number;
  instantOf(wall: number): number;
}

export function wallClock(timeZone: string): WallClock {
  const format = new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' });
  const offsetAt = (instant: number): number => offsetOf(format.format(instant).split('GMT')[1] ?? '');
  return {
    read: (instant) => instant + offsetAt(instant),
    instantOf: (wall) => wall - offsetAt(wall - offsetAt(wall)),
  };
}

/** `+02:00`, `-0530` or `+2`, in milliseconds; 0 for no offset. */
export function offsetOf(text: string): number {
  const [, sign, hours = 0, minutes = 0] = /^([+-])(\d\d?):?(\d\d)?(?::\d\d)?$/.exec(text) ?? [];
  return (sign === '-' ? -1 : 1) * (Number(hours) * HOUR_MS + Number(minutes) * 60_000);
}

/** The starts of the last `count` hours or days, oldest first; the last is the one under way. */
export function lastStarts(per: 'hour' | 'day', count: number, timeZone: string, now: number): Date[] {
  const clock = wallClock(timeZone);
  const wall = clock.read(now);
  return Array.from({ length: count }, (_, index) => {
    const back = count - 1 - index;
    const hour = now - (wall % HOUR_MS) - back * HOUR_MS;
    return new Date(per === 'hour' ? hour : clock.instantOf(wall - (wall % DAY_MS) - back * DAY_MS));
  });
}

export const timeZoneSchema = z
  .string()
  .trim()
  .max(64)
  .refine((name) => {
    try {
      return Boolean(wallClock(name));
    } catch {
      return false;
    }
  }, 'expected a time zone such as UTC or Europe/Berlin');
