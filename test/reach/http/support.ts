import { hash, randomUUID } from 'node:crypto';
import { sendJson, startUpstream } from '../../support/loopback.ts';

/** Adds a connection that is open to everyone, with a shared credential if `secret` is given. */
export async function openConnection(reacher, name, settings, secret = undefined) {
  await reacher.api('POST', '/connections', { name, ...settings });
  await reacher.rule('allow', { everyone: true, connection: name });
  if (secret) await reacher.api('PUT', `/credentials/${name}`, { shared: true, secret });
}

export const CLIENT = { client_id: 'the client', client_secret: 'client/secret+with:signs' };

/**
 * An authorization server with an API, after RFC 6749 and RFC 7636. It checks the client, the redirect URI and PKCE;
 * codes and refresh tokens work once. `lifetime`, `refreshes` and `beforeToken` may be changed at any time.
 */
export async function startProvider() {
  const [codes, refreshTokens, accessTokens] = [new Map(), new Set(), new Set()];

  function isClient({ authorization = '' }, form) {
    const pair = atob(authorization.replace(/^Basic /, '')).split(':');
    const [id, secret] = authorization ? pair.map(decodeURIComponent) : [form.client_id, form.client_secret];
    return id === CLIENT.client_id && secret === CLIENT.client_secret;
  }

  function isGranted(form) {
    if (form.grant_type === 'client_credentials') return true;
    if (form.grant_type === 'refresh_token') return refreshTokens.delete(form.refresh_token);
    const asked = codes.get(form.code);
    return (
      codes.delete(form.code) &&
      asked.redirect_uri === form.redirect_uri &&
      asked.code_challenge_method === 'S256' &&
      asked.code_challenge === hash('sha256', form.code_verifier, 'base64url')
    );
  }

  async function token({ headers, body }, response) {
    const form = Object.fromEntries(new URLSearchParams(body.toString()));
    provider.grants.push({ ...form, inHeader: Boolean(headers.authorization) });
    await provider.beforeToken(response);
    if (response.writableEnded) return undefined;
    const error = !isClient(headers, form) ? 'invalid_client' : !isGranted(form) && 'invalid_grant';
    if (error) return sendJson(response, { error, error_description: `got ${headers.authorization} ${body}` }, 400);
    const issued = { access_token: `access-${randomUUID()}`, token_type: 'Bearer', expires_in: provider.lifetime };
    accessTokens.add(issued.access_token);
    if (form.grant_type === 'client_credentials' || !provider.refreshes) return sendJson(response, issued);
    const refresh_token = `refresh-${randomUUID()}`;
    refreshTokens.add(refresh_token);
    return sendJson(response, { ...issued, refresh_token });
  }

  const server = await startUpstream((request, response) => {
    if (request.url.startsWith('/token')) return token(request, response);
    const seen = request.headers.authorization ?? '';
    const isValid = accessTokens.has(seen.replace(/^Bearer /, '')) && !request.url.endsWith('/never');
    return sendJson(response, { seen }, isValid ? 200 : 401);
  });

  const provider = {
    ...server,
    grants: [],
    lifetime: 3600,
    refreshes: true,
    beforeToken: () => {},
    accessTokens,
    refreshTokens,
    /** The person agrees. Returns the query that their browser brings back. */
    consent(url) {
      const asked = Object.fromEntries(new URL(url).searchParams);
      const code = randomUUID();
      if (asked.response_type === 'code' && asked.client_id === CLIENT.client_id) codes.set(code, asked);
      return { code, state: asked.state, scope: asked.scope };
    },
  };
  return provider;
}
