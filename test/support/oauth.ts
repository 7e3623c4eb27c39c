import { hash, randomBytes } from 'node:crypto';

export const REDIRECT = 'http://localhost:58135/callback';

/** An OAuth client driven by hand, for what a real one would never do. */
export async function registerClient(url, metadata = {}) {
  const response = await fetch(`${url}/oauth/register`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({
      client_name: 'Test client',
      redirect_uris: ['http://localhost/callback'],
      grant_types: ['authorization_code', 'refresh_token'],
      token_endpoint_auth_method: 'none',
      ...metadata,
    }),
  });
  const registered = await response.json();
  return { ...oauthClient(url, registered.client_id), registered };
}

export function oauthClient(url, clientId) {
  const verifier = randomBytes(32).toString('base64url');

  async function post(path, fields) {
    const response = await fetch(url + path, {
      method: 'POST',
      body: new URLSearchParams({ client_id: clientId, ...fields }),
    });
    const text = await response.text();
    return { status: response.status, ...(text && JSON.parse(text)) };
  }

  const client = {
    authorizeUrl(overrides = {}) {
      const challenge = { code_challenge: hash('sha256', verifier, 'base64url'), code_challenge_method: 'S256' };
      const fields = {
        client_id: clientId,
        response_type: 'code',
        redirect_uri: REDIRECT,
        state: 's',
        ...challenge,
        ...overrides,
      };
      return `${url}/oauth/authorize?${new URLSearchParams(Object.entries(fields).filter(([, value]) => value))}`;
    },
    /** Has a signed-in visitor consent, and returns the code. */
    async code(visitor, overrides) {
      const back = await visitor.submit(await visitor.go(client.authorizeUrl(overrides)), { decision: 'allow' });
      return back.url.searchParams.get('code');
    },
    redeem: (code, overrides) =>
      post('/oauth/token', {
        grant_type: 'authorization_code',
        code,
        code_verifier: verifier,
        redirect_uri: REDIRECT,
        ...overrides,
      }),
    connect: async (visitor) => client.redeem(await client.code(visitor)),
    refresh: (refresh_token) => post('/oauth/token', { grant_type: 'refresh_token', refresh_token }),
    revoke: (token) => post('/oauth/revoke', { token }),
  };
  return client;
}
