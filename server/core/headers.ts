import { z } from 'zod';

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

export const headersSchema = z
  .record(headerNameSchema, z.union([z.number(), z.boolean(), z.string()]).transform(String).pipe(headerValueSchema), {
    error: (issue) => (issue.code === 'invalid_key' ? issue.issues[0]?.message : undefined),
  })
  .refine((headers) => Object.keys(headers).length <= MAX_HEADERS, `at most ${MAX_HEADERS} headers`);
