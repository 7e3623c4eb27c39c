import { hash } from 'node:crypto';
import { credentialBinding } from '../../../core/credential.js';
import { callbackUrl } from '../../../core/credential-pages.js';
import type { HttpDriver } from '../../../core/ports/http.js';
import type { Vault } from '../../../core/services.js';
import type { DispatcherFor } from '../dispatchers.js';
import { openSigner } from '../signer.js';
import { requestTokens } from './token-endpoint.js';

export type Connector = Pick<HttpDriver, 'authorizationUrl' | 'redeem'>;

export function createConnector({
  dispatcherFor,
  vault,
  publicUrl,
}: {
  dispatcherFor: DispatcherFor;
  vault: Vault;
  publicUrl: string;
}): Connector {
  const redirect_uri = callbackUrl(publicUrl);
  return {
    authorizationUrl({ connection: { name, auth }, app, verifier }, state) {
      if (auth.type !== 'oauth-code') throw new Error(`${name} does not use Connect`);
      const url = new URL(auth.authorizeUrl);
      const parameters = {
        ...auth.parameters,
        ...(auth.scope && { scope: auth.scope }),
        response_type: 'code',
        client_id: openSigner(vault, app, auth).parts.client_id ?? '',
        redirect_uri,
        state,
        code_challenge: hash('sha256', verifier, 'base64url'),
        code_challenge_method: 'S256',
      };
      for (const [key, value] of Object.entries(parameters)) url.searchParams.set(key, value);
      return url.href;
    },
    async redeem({ connection, app, verifier }, code, label, access) {
      const grant = { grant_type: 'authorization_code', code, redirect_uri, code_verifier: verifier };
      const tokens = await requestTokens(
        dispatcherFor,
        connection,
        access,
        openSigner(vault, app, connection.auth).parts,
        grant,
      );
      return { ...label, sealed: vault.seal(JSON.stringify(tokens), credentialBinding(label)) };
    },
  };
}
