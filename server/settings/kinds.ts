import { z } from 'zod';
import { ReacherError } from '../core/errors.js';
import { isWildcard, parseBase } from '../core/formats/url.js';
import { parsedBy } from '../core/input.js';

/** A list separated by commas or line ends, or one that YAML has split already. */
export function listOf<T>(item: z.ZodType<T, string>): z.ZodType<T[]> {
  return z
    .union([z.string(), z.array(z.string())])
    .default([])
    .transform(parsedBy((list: string | string[]) => (typeof list === 'string' ? splitList(list) : list)))
    .transform((parts) => parts.flatMap((part) => part.trim() || []))
    .pipe(z.array(item));
}

function splitList(text: string): string[] {
  const [, inBrackets] = /^\[(.*)\]$/s.exec(text.trim()) ?? [];
  // An IPv6 address is in brackets too.
  if (inBrackets === undefined || /^[\da-f]*:[\da-f:]*(\]|$)/i.test(inBrackets)) return text.split(/[,\n]/);
  const plain = inBrackets
    .replace(/["']/g, '')
    .replace(/\s*,\s*/g, ',')
    .trim();
  throw new ReacherError('invalid_input', `write a list without brackets or quotes${plain && `, as ${plain}`}`);
}

export function wholeNumber(min: number, max: number): z.ZodType<number, string> {
  const message = `expected a whole number from ${min} to ${max}`;
  return z.string().regex(/^\d+$/, message).transform(Number).pipe(z.number().min(min, message).max(max, message));
}

/** An http(s) URL with its scheme, and an optional path. It comes without a trailing slash. */
export const baseUrl = z
  .string()
  .regex(/^https?:\/\/[^*]+$/i, 'expected a URL that starts with http:// or https://')
  .transform(parsedBy(parseBase))
  .transform(({ origin, pathPrefix }) => origin + pathPrefix);

export const originUrl = baseUrl.refine((url) => new URL(url).pathname === '/', 'expected an origin, without a path');

/** A bare host, `*.example.com` or a full origin. */
export const originPattern = z.string().transform(
  parsedBy((text: string) => {
    const { origin, pathPrefix } = parseBase(text);
    if (pathPrefix) throw new ReacherError('invalid_input', `"${text}" has a path; list ${origin} alone`);
    return origin;
  }),
);

export const exactOrigin = originPattern.refine((origin) => !isWildcard(origin), 'a wildcard is not allowed here');
