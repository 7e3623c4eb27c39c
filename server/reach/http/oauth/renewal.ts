import { setTimeout as sleep } from 'node:timers/promises';
import type { Access } from '../../../core/access.js';
import type { Connection } from '../../../core/connection.js';
import { credentialBinding, type SealedCredential } from '../../../core/credential.js';
import type { Parts } from '../../../core/credential-fields.js';
import { credentialPage } from '../../../core/credential-pages.js';
import { ReacherError } from '../../../core/errors.js';
import type { Renewals } from '../../../core/ports/http.js';
import type { Vault } from '../../../core/services.js';
import type { DispatcherFor } from '../dispatchers.js';
import { openSigner, type Signer, storedCredential } from '../signer.js';
import { oauthOf, requestTokens } from './token-endpoint.js';

const POLL_MS = 100;
/** Longer than a lease, so that a dead holder is outwaited. */
const MAX_WAIT_MS = 35_000;
/** An API that answers 401 to good tokens too must not cause a renewal on every call. */
const REJECTION_PAUSE_MS = 60_000;

/** Why the signer's token will not do. */
export type Staleness = 'expired' | 'rejected';

/** Resolves to a signer with a newer token. However many calls and replicas ask at once, one asks the provider. */
export type Renew = (access: Access, connection: Connection, stale: Signer, why: Staleness) => Promise<Signer>;

export function isExpired({ access_token, renew_at }: Parts): boolean {
  return !access_token || Number(renew_at) <= Date.now();
}

/** Whether a 401 is reason to ask for another token. */
export function mayRenewEarly({ auth }: Connection, { refresh_token, rejected_at }: Parts): boolean {
  const canRenew = auth.type === 'oauth-client' || refresh_token !== undefined;
  return canRenew && Date.now() - Number(rejected_at ?? 0) >= REJECTION_PAUSE_MS;
}

export function createRenewer(dependencies: {
  dispatcherFor: DispatcherFor;
  vault: Vault;
  renewals: Renewals;
  publicUrl: string;
}): Renew {
  const { dispatcherFor, vault, renewals, publicUrl } = dependencies;
  const flights = new Map<string, Promise<Signer>>();

  async function takeTurn(
    access: Access,
    connection: Connection,
    stale: SealedCredential,
    why: Staleness,
  ): Promise<Signer> {
    for (const end = Date.now() + MAX_WAIT_MS; Date.now() < end; await sleep(POLL_MS)) {
      const release = await renewals.lease(stale);
      if (!release) continue;
      try {
        const current = await renewals.read(stale);
        if (!current) throw new ReacherError('reconnect_required', `Your access to ${connection.name} has ended`);
        const { parts } = openSigner(vault, current, connection.auth);
        const isRenewed = parts.access_token && Buffer.compare(current.sealed, stale.sealed) !== 0;
        return openSigner(
          vault,
          isRenewed ? current : await renew(access, connection, current, parts, why),
          connection.auth,
        );
      } finally {
        await release();
      }
    }
    throw new ReacherError('busy', `The token for ${connection.name} is still being renewed`);
  }

  async function renew(
    access: Access,
    connection: Connection,
    current: SealedCredential,
    parts: Parts,
    why: Staleness,
  ): Promise<SealedCredential> {
    const issued = await ask(access, connection, parts).catch(async (error: unknown) => {
      if (error instanceof ReacherError && error.code === 'reconnect_required') await renewals.swap(current, null);
      throw error;
    });
    const renewed = { ...parts, ...issued, rejected_at: why === 'rejected' ? String(Date.now()) : undefined };
    const sealed = vault.seal(JSON.stringify(renewed), credentialBinding(current));
    await renewals.swap(current, sealed);
    return { ...current, sealed };
  }

  async function ask(access: Access, connection: Connection, parts: Parts): Promise<Parts> {
    const { type, scope, parameters } = oauthOf(connection);
    if (type === 'oauth-client') {
      return requestTokens(dispatcherFor, connection, access, parts, {
        ...parameters,
        ...(scope && { scope }),
        grant_type: 'client_credentials',
      });
    }
    const { refresh_token } = parts;
    if (!refresh_token) throw new ReacherError('reconnect_required', `Your access to ${connection.name} has ended`);
    const app = storedCredential(access, connection, null);
    if (!app) throw new ReacherError('not_configured', `The OAuth app of ${connection.name} has been removed`);
    const client = openSigner(vault, app, connection.auth).parts;
    return requestTokens(dispatcherFor, connection, access, client, { grant_type: 'refresh_token', refresh_token });
  }

  function withNextStep(error: unknown, { name, auth }: Connection): never {
    if (!(error instanceof ReacherError)) throw error;
    const page = credentialPage(publicUrl, name);
    const step = auth.type === 'oauth-code' ? `reconnect at ${page}` : `check the client ID and secret at ${page}`;
    // An outage or a wrong address is not mended by another credential.
    const isOfCredential = error.code === 'reconnect_required' || error.code === 'token_refused';
    const hint = error.hint ?? (isOfCredential ? `To go on, ${step}` : 'Try again shortly.');
    throw new ReacherError(error.code, error.message, { hint });
  }

  return (access, connection, { stored }, why) => {
    if (!stored) throw new Error('An OAuth credential is always a stored one');
    const key = Buffer.from(stored.sealed).toString('base64');
    const flight =
      flights.get(key) ??
      takeTurn(access, connection, stored, why)
        .catch((error: unknown) => withNextStep(error, connection))
        .finally(() => flights.delete(key));
    flights.set(key, flight);
    return flight;
  };
}
