import type { Scrubber } from '../../core/call.js';
import { credentialPage } from '../../core/credential-pages.js';
import type { HttpReply } from '../../core/ports/http.js';
import { complaintIn } from './complaints.js';
import type { Hop } from './deliver.js';
import type { Answer } from './exchange.js';

const MAX_SAID_CHARS = 300;
const SEE_BODY = 'See body and headers for what the API expects.';

const HINTS: Record<number, string> = {
  304: "Nothing has changed since the request's If-None-Match or If-Modified-Since.",
  403: 'The credential may lack a permission: see body and headers.',
  404: 'Check the path. Some APIs also answer 404 for what the credential may not see.',
  405: 'The path does not take this method: an Allow header lists those that it does.',
  407: 'A proxy on the way wants a credential of its own, which an admin sets.',
  409: 'It conflicts with the present state: read that before trying again.',
  412: 'It has changed since it was read: read it again.',
  413: 'The API takes no body of this size.',
  415: 'The API does not take this Content-Type: set the one that it documents.',
};

/** What AWS and Slack call a credential that is no good. Neither uses 401 for it. */
const BAD_CREDENTIAL =
  /\b(?:InvalidClientTokenId|InvalidAccessKeyId|UnrecognizedClientException|ExpiredToken(?:Exception)?|AuthFailure|invalid_auth|not_authed|token_(?:revoked|expired)|account_inactive)\b/;

interface Circumstances {
  scrub: Scrubber;
  publicUrl: string;
  /** Whether a redirect has led away from the connection that the caller named. */
  hasLeft: boolean;
}

/** Whether a reply tells of a failure, by its status or in its body, and what to do about it. */
export function outcomeOf(answer: Answer, hop: Hop, around: Circumstances): Pick<HttpReply, 'failure' | 'incomplete'> {
  const { status, statusText } = answer;
  const complaint = status < 300 ? complaintIn(answer, hop) : undefined;
  if (status < 300 && !complaint) return {};
  const answered = `The API answered ${status} ${statusText}`.trim();
  const failed = (error: string): Pick<HttpReply, 'failure'> => ({
    failure: { error, code: 'http_error', hint: hintFor(answer, hop, around) },
  });
  if (!complaint) return failed(answered);
  const said = around.scrub(complaint.said).slice(0, MAX_SAID_CHARS).toWellFormed();
  return complaint.isPartial && !hop.action.writes
    ? { incomplete: `Part of the answer is missing: ${said}` }
    : failed(`${answered}, but reports ${complaint.isPartial ? 'that a part failed' : 'a failure'}: ${said}`);
}

function hintFor({ status, headers, body }: Answer, hop: Hop, around: Circumstances): string {
  const { action, connection } = hop;
  const start = body.toString('latin1', 0, 2_000);
  const isSpent = headers['x-ratelimit-remaining'] === '0' || 'retry-after' in headers;
  if (status === 429 || (status === 403 && isSpent)) {
    return 'A rate limit was reached. Wait before trying again: the headers may say how long.';
  }
  if (status === 401 || (action.service && BAD_CREDENTIAL.test(start))) return credentialHint(hop, around);
  if (connection.auth.type === 'aws' && /SignatureDoesNotMatch|InvalidSignature|HeaderMalformed/.test(start)) {
    return 'The secret key is wrong, or the connection has the wrong --region or --service: the body may say which.';
  }
  if (headers['cf-mitigated'] === 'challenge') return 'A bot check in front of the API stopped the request.';
  if (/HTTP request (?:was sent )?to (?:an )?HTTPS/i.test(start))
    return "The connection's origin must begin with https://.";
  if (status >= 500) {
    return `The fault is at the API. ${action.writes ? 'Check whether the write took effect before repeating it.' : 'Try again shortly.'}`;
  }
  if (status === 301 && action.writes) return 'It has moved and nothing was done: send it again to the Location.';
  if (status < 300 && action.writes) return 'See body for what failed, and check what took effect before repeating it.';
  return (
    HINTS[status] ?? (status >= 300 && status < 400 ? 'It redirects to no address that can be followed.' : SEE_BODY)
  );
}

function credentialHint({ connection: { name, auth }, signer }: Hop, { publicUrl, hasLeft }: Circumstances): string {
  if (hasLeft && !signer) return 'A redirect led here, and credentials do not follow it: call this URL itself.';
  if (auth.type === 'none')
    return `${name} sends no credential. An admin can run: reacher connection edit ${name} --auth STYLE`;
  const page = credentialPage(publicUrl, name);
  if (!signer) return `You have no credential for ${name}: add yours at ${page}`;
  if (signer.stored?.memberId === null)
    return `The shared credential was refused: an admin can replace it, or add yours at ${page}`;
  return `Your credential was refused: replace it at ${page}`;
}
