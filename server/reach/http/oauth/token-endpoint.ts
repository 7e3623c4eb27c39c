import { z } from 'zod';
import type { Access } from '../../../core/access.js';
import type { Connection } from '../../../core/connection.js';
import type { OAuth } from '../../../core/connection-auth.js';
import type { Parts } from '../../../core/credential-fields.js';
import { ReacherError } from '../../../core/errors.js';
import { readJsonAs } from '../../../core/formats/json-reply.js';
import { createScrubber } from '../../../vault/scrubber.js';
import type { DispatcherFor } from '../dispatchers.js';
import { exchange } from '../exchange.js';

const TIMEOUT_MS = 10_000;
const EARLY_MS = 60_000;

const tokenText = z.string().max(16_384);
const issuedSchema = z.object({
  access_token: tokenText.regex(/^[ -~]+$/),
  refresh_token: tokenText.nullish(),
  expires_in: z.coerce.number().nullish().catch(undefined),
});
const refusalSchema = z.object({ error: z.string(), error_description: z.string().catch('') });

/** Asks for tokens (RFC 6749, section 3.2), following no redirect. `renew_at` is absent if they name no lifetime. */
export async function requestTokens(
  dispatcherFor: DispatcherFor,
  connection: Connection,
  access: Access,
  { client_id = '', client_secret = '' }: Parts,
  grant: Record<string, string>,
): Promise<Parts> {
  const { tokenUrl, clientAuth } = oauthOf(connection);
  const inHeader = client_secret && clientAuth !== 'body';
  const pair = `${encodeURIComponent(client_id)}:${encodeURIComponent(client_secret)}`;
  const client = inHeader ? {} : { client_id, ...(client_secret && { client_secret }) };
  const { origin, pathname, search } = new URL(tokenUrl);
  const { status, body } = await exchange(dispatcherFor(connection, access, origin), {
    origin,
    target: pathname + search,
    method: 'POST',
    headers: {
      accept: 'application/json',
      'accept-encoding': 'identity',
      'content-type': 'application/x-www-form-urlencoded',
      'user-agent': 'reacher',
      ...(inHeader && { authorization: `Basic ${btoa(pair)}` }),
    },
    body: new URLSearchParams({ ...grant, ...client }).toString(),
    // Not the call's signal: a rotated refresh token must be kept even if the caller has left.
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });

  const issued = readJsonAs(issuedSchema, body.toString());
  if (status < 300 && issued) {
    const { access_token, refresh_token, expires_in } = issued;
    const lifetime = typeof expires_in === 'number' ? expires_in * 1000 : undefined;
    const renewAt = lifetime === undefined ? undefined : Date.now() + lifetime - Math.min(EARLY_MS, lifetime / 2);
    return { access_token, ...(refresh_token && { refresh_token }), renew_at: renewAt?.toString() };
  }
  const refusal = readJsonAs(refusalSchema, body.toString());
  // In the header the secret is percent-encoded first, which gives its base64 another spelling.
  const scrub = createScrubber([
    client_secret,
    encodeURIComponent(client_secret),
    grant.refresh_token ?? '',
    grant.code ?? '',
  ]);
  const why = scrub(refusal ? `${refusal.error} ${refusal.error_description}` : `status ${status}`);
  const isDead =
    grant.grant_type === 'refresh_token' && /^(invalid_grant|bad_refresh_token)$/.test(refusal?.error ?? '');
  throw new ReacherError(
    isDead ? 'reconnect_required' : 'token_refused',
    `${origin} gave no token for ${connection.name}: ${why.trim().slice(0, 300)}`,
    { hint: hintFor(status, refusal?.error, connection) },
  );
}

/** The next step where the fault is not in the credential. The codes are those of RFC 6749, section 5.2. */
function hintFor(status: number, code: string | undefined, { name }: Connection): string | undefined {
  const edit = `reacher connection edit ${name}`;
  if (status >= 500 || status === 429) return 'The fault is at the provider: try again shortly.';
  if (code === 'invalid_scope')
    return `The provider does not grant that scope. An admin can run: ${edit} --scope SCOPE`;
  if (code === 'unsupported_grant_type' || code === 'unauthorized_client') {
    return "The OAuth app may not use this grant: allow it in the app's settings at the provider.";
  }
  if (code === 'invalid_request' || code === 'invalid_target') {
    return `The provider may need a parameter, such as an audience. An admin can run: ${edit} --param NAME=VALUE`;
  }
  if (code || status === 400 || status === 401) return undefined;
  return `That is not how a token endpoint answers. An admin can run: ${edit} --token-url URL`;
}

export function oauthOf({ name, auth }: Connection): OAuth {
  if (!('tokenUrl' in auth)) throw new Error(`${name} does not use OAuth`);
  return auth;
}
