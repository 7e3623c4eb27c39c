import { ReacherError } from '../../core/errors.js';
import { parseUrl, type TypedUrl } from '../../core/formats/url.js';
import type { Hop } from './deliver.js';
import type { Sendable } from './upload.js';

const REDIRECTS = new Set([301, 302, 303, 307, 308]);
/** The caller's headers that may follow a redirect to another origin. */
const HARMLESS = /^(accept(-\w+)?|content-type|range|user-agent)$/;

/** The next request. Undefined where there is none to make: the reply then stands. */
export function redirected(
  { request: { method, headers, body, upload, save }, url: from, action: { writes } }: Hop,
  status: number,
  location: string,
): Sendable | undefined {
  const to = REDIRECTS.has(status) ? resolveLocation(location, from) : undefined;
  // Browsers follow this one with a GET, whose 200 would pass for the success of a write that never took place.
  if (!to || (status === 301 && method === 'POST' && writes)) return undefined;
  // A read by POST keeps its body, without which it would ask another question.
  const becomesGet = status === 303 ? method !== 'HEAD' : status === 302 && method === 'POST' && writes;
  const kept = Object.entries(headers).filter(
    ([name]) =>
      (to.origin === from.origin || HARMLESS.test(name)) &&
      !(becomesGet && /^content-|http.method|method.override/.test(name)),
  );
  return {
    url: to.href,
    headers: Object.fromEntries(kept),
    save,
    ...(becomesGet ? { method: 'GET' } : { method, body, upload }),
  };
}

function resolveLocation(location: string, from: TypedUrl): TypedUrl | undefined {
  // A header arrives as Latin-1, so each of these characters is one byte of what the server meant.
  const escaped = location
    .trim()
    .replace(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase()}`);
  // A full URL is taken as written, since it may carry a signature over its own spelling.
  const absolute = /^https?:\/\//i.test(escaped) ? escaped : URL.parse(escaped, from.href)?.href;
  if (!escaped || !absolute || !/^https?:\/\//i.test(absolute)) return undefined;
  try {
    return parseUrl(absolute);
  } catch {
    return undefined;
  }
}

/** A failure further along a chain still tells what the first URL answered. */
export function afterRedirect(error: unknown, status: number): unknown {
  if (!(error instanceof ReacherError)) return error;
  return new ReacherError(error.code, error.message, {
    hint: `The request was sent and answered with a ${status} redirect; this is about where that led. ${error.hint ?? ''}`.trim(),
    fields: { status, ...error.fields },
    cause: error,
  });
}
