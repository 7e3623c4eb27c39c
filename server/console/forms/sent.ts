import type { Context } from 'hono';
import { z } from 'zod';
import { readJsonAs } from '../../core/formats/json-reply.js';

/** Text by field name. A ticked box is `true`. */
export type Values = Record<string, string | undefined>;

/** Every field that was sent, empty ones too. Those whose names begin with an underscore are the console's own. */
export function sentIn(c: Context): Values {
  return c.get('sent');
}

/** What a person filled in. Fields left empty are absent. */
export function formOf(c: Context): Record<string, string> {
  return Object.fromEntries(
    Object.entries(sentIn(c)).flatMap(([name, value]) => (value && !/^(_|csrf$)/.test(name) ? [[name, value]] : [])),
  );
}

/** Reads fields that a page carried as JSON. Undefined for anything else. */
export function parseFields(json = ''): Values | undefined {
  return readJsonAs(z.record(z.string(), z.string()), json);
}

/** A browser sends every line end as CRLF. */
export function isSame(one = '', other = ''): boolean {
  return one.replaceAll('\r\n', '\n') === other.replaceAll('\r\n', '\n');
}

/** The items of a field that lists them. */
export function itemsOf(text = '', separator = /[\s,;]+/): string[] {
  return text.split(separator).flatMap((item) => item.trim() || []);
}
