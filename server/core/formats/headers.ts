import { z } from 'zod';
import { Digits, isObject } from './json.js';

/** These decide where a request goes and where it ends, so only the HTTP client sets them. */
const RESERVED = new Set(['host', 'transfer-encoding', 'upgrade', 'expect', 'proxy-authorization']);
/** Some servers route by these instead of the path that the rules judged. */
const PATH_OVERRIDE = /^x[-_](original|rewrite)[-_]ur[il]$/;
const MAX_HEADERS = 100;

/** A field name of RFC 9110, section 5.1, in lower case. */
export const headerNameSchema = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[\w!#$%&'*+.^`|~-]{1,200}$/, 'not a valid header name')
  .refine((name) => !RESERVED.has(name), 'Reacher sets this header itself')
  .refine((name) => !PATH_OVERRIDE.test(name), 'this header can replace the path; put the path in the URL');

export const headerValueSchema = z
  .string()
  .trim()
  .max(16_384)
  .regex(/^[\t -~\xa0-\xff]*$/, 'a header value is one line of Latin-1 text');

/** Counts before any header is checked, and leaves out one whose value is null. */
function present(input: unknown, context: z.RefinementCtx): unknown {
  if (!isObject(input)) return input;
  if (Object.keys(input).length <= MAX_HEADERS) {
    const given = Object.entries(input).filter(([, value]) => value !== null);
    const names = new Set(given.map(([name]) => name.trim().toLowerCase()));
    if (names.size < given.length) context.addIssue({ code: 'custom', message: 'a header is given twice' });
    return Object.fromEntries(given.map(([name, value]) => [name, value instanceof Digits ? value.text : value]));
  }
  context.addIssue({ code: 'custom', message: `at most ${MAX_HEADERS} headers` });
  return z.NEVER;
}

const scalarSchema = z.union([z.number(), z.boolean(), z.string()], 'expected a string').transform(String);

export const headersSchema = z.preprocess(
  present,
  z.record(headerNameSchema, scalarSchema.pipe(headerValueSchema), {
    error: (issue) =>
      issue.code === 'invalid_key' ? issue.issues[0]?.message : 'expected an object such as {"Accept": "text/csv"}',
  }),
);
