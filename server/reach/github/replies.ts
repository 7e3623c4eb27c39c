import { z } from 'zod';
import type { Scrubber } from '../../core/call.js';
import { ReacherError } from '../../core/errors.js';
import { readJsonAs } from '../../core/formats/json-reply.js';
import { parseUrl } from '../../core/formats/url.js';
import type { HttpReply } from '../../core/ports/http.js';

const CHECK_ADDRESS = "An admin can check the connection's address. On GitHub Enterprise Server it ends in /api/v3.";

const complaintSchema = z.object({
  message: z.string(),
  errors: z.array(z.union([z.string(), z.object({ message: z.string().optional() })])).default([]),
});

export function readReply<T>(schema: z.ZodType<T>, reply: HttpReply): T {
  const read = readJsonAs(schema, reply.body.toString());
  if (read !== undefined) return read;
  throw new ReacherError('bad_reply', "The reply is not in the shape of GitHub's API", {
    hint: CHECK_ADDRESS,
  });
}

/** Words a reply with an error status. */
export function failureOf(reply: HttpReply, scrub: Scrubber, credentialUrl: string): ReacherError {
  const { status, headers, body, wrote } = reply;
  const { message = '', errors = [] } = readJsonAs(complaintSchema, body.toString()) ?? {};
  const said = [message, ...errors.map((it) => (typeof it === 'string' ? it : it.message))].filter(Boolean).join(': ');
  const error = `GitHub answered ${status} ${scrub(said).slice(0, 500)}`.trim();
  const fields = { status };

  const spent = headers['x-ratelimit-remaining'] === '0' || 'retry-after' in headers || /rate limit/i.test(message);
  if (status === 429 || (status === 403 && spent)) {
    const wait = secondsToWait(headers);
    const hint = `Try again in ${wait} s.`;
    return new ReacherError('rate_limited', error, { hint, fields: { status, retry_after: wait } });
  }
  if (status === 401) {
    const hint = `The token is missing, expired or revoked: set a new one at ${credentialUrl}`;
    return new ReacherError('credential_rejected', error, { hint, fields });
  }
  if (status >= 500) {
    const hint = wrote ? 'The write may have gone through, so read the entry first.' : 'Try again shortly.';
    return new ReacherError('unavailable', error, { hint, fields });
  }
  const hint = hintFor(reply, said);
  return new ReacherError(status === 404 ? 'not_found' : 'github_refused', error, { hint, fields });
}

function hintFor({ status, headers, url }: HttpReply, said: string): string {
  if ('x-github-sso' in headers || /SAML/.test(said)) {
    return "The organization uses single sign-on: authorize the token for it, in the token's settings on GitHub.";
  }
  if (/IP allow list/i.test(said)) return "An owner of the organization must allow the address of Reacher's server.";
  if (status < 400 || !said) return CHECK_ADDRESS;
  if (!parseUrl(url).path.includes('/search/')) {
    return status === 422
      ? 'GitHub did not take the entry as it is: see the error.'
      : 'Check the id, and that the token may use gists.';
  }
  if (status === 404) return CHECK_ADDRESS;
  if (status === 422 && !/do not exist|permission|cannot be searched/i.test(said))
    return 'Change the search as the error says.';
  return 'Check the names, and that the token has access: a private repository needs "repo".';
}

/** In the order that GitHub documents, down to its "at least one minute". */
function secondsToWait(headers: HttpReply['headers']): number {
  const reset = headers['x-ratelimit-remaining'] === '0' ? Number(headers['x-ratelimit-reset']) : Number.NaN;
  const wait = [Number(headers['retry-after']), reset - Date.now() / 1000].find(Number.isFinite) ?? 60;
  return Math.max(1, Math.ceil(wait));
}
