import type { Call } from '../../core/call.js';
import { ReacherError } from '../../core/errors.js';
import { SECRET_REACH } from '../../core/secrets.js';
import type { Deliver, Hop } from './deliver.js';
import type { Answer } from './exchange.js';

/** Besides Range, Azure's storage takes x-ms-range, and older servers Request-Range. */
const RANGE_HEADER = /^(?!if-|content-)(?:.*[-_])?range$/;

/**
 * No scrubber knows half a secret, so ranges could fetch one in pieces. This reads a little on both sides of each place
 * where a range was cut, and withholds the reply if a secret lies across one.
 */
export async function checkRange({ status, headers }: Answer, hop: Hop, call: Call, deliver: Deliver): Promise<void> {
  const { method, url, body, headers: asked } = hop.request;
  if (status !== 206 || method === 'HEAD' || hop.action.writes) return;
  const names = Object.keys(asked).filter((name) => RANGE_HEADER.test(name));
  // Some APIs page their lists by ranges of items, which cut nothing in two.
  const isOfBytes = names.some(
    (name) => /^bytes/i.test(asked[name] ?? '') || /^bytes/i.test(headers['content-range'] ?? ''),
  );
  if (!isOfBytes) return;
  const [, first, last, size] = /^bytes (\d+)-(\d+)\/(\d+|\*)$/i.exec(headers['content-range'] ?? '') ?? [];
  if (!first) throw withheld('it does not name one range of bytes', 'Ask for one range at a time.');

  for (const cut of [Number(first), Number(last) + 1].filter((at) => at > 0 && at !== Number(size))) {
    const from = Math.max(0, cut - SECRET_REACH);
    const range = `bytes=${from}-${cut + SECRET_REACH - 1}`;
    const ranges = Object.fromEntries(names.map((name) => [name, range]));
    const around = { ...hop, request: { method, url, body, headers: { ...asked, ...ranges } } };
    const reply = await deliver(around, call, around);
    if (reply.status !== 206 || !reply.headers['content-range']?.includes(` ${from}-`)) {
      throw withheld('the bytes beside it could not be checked for a secret', 'Try again, or ask for the whole.');
    }
    if (splitsSecret(reply.body.toString('latin1'), cut - from, call)) {
      throw withheld(`byte ${cut} lies inside a stored secret`, 'Ask for a wider range.');
    }
  }
}

function splitsSecret(text: string, at: number, call: Call): boolean {
  if (!call.holdsSecret(text)) return false;
  return call.scrubQuietly(text) !== call.scrubQuietly(text.slice(0, at)) + call.scrubQuietly(text.slice(at));
}

function withheld(why: string, hint: string): ReacherError {
  return new ReacherError('bad_reply', `The range is withheld, since ${why}`, { hint, fields: { status: 206 } });
}
