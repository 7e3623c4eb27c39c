import Provider, { type Adapter, type AdapterPayload, errors } from 'oidc-provider';
import type { Vault } from '../core/services.js';
import type { Db } from '../store/engine/db.js';
import { consumeOauth, deleteOauth, findOauth, saveOauth, trimStrangers, updateOauth } from '../store/oauth.js';
import { hashToken } from '../vault/tokens.js';
import { type ClientDocuments, knownClient } from './client-documents.js';
import { fitTokenRequest } from './oauth-configuration.js';
import { type OauthLimits, STRANGERS_ROWS } from './oauth-limits.js';
import type { RevokeGrant } from './revocation.js';

/** Claude refreshes from several places at once. After this, reuse is taken for theft and revokes the grant. */
const REFRESH_GRACE_MS = 120_000;

/** Claude registers anew on every connect, so a client that nobody consents to is soon dropped. */
const UNUSED_CLIENT_SECONDS = 24 * 3600;

/** Counted from a client's last use, and longer than a grant, so that it can still ask for the next one. */
const USED_CLIENT_MS = 2 * 365 * 24 * 3600_000;

interface Dependencies {
  db: Db;
  vault: Vault;
  publicUrl: string;
  documents: ClientDocuments;
  limits: OauthLimits;
  revokeGrant: RevokeGrant;
}

export function createAdapter(dependencies: Dependencies, kind: string): Adapter {
  const { db, vault, publicUrl, documents, limits, revokeGrant } = dependencies;
  const revokeByGrantId = (grantId: string): Promise<void> => revokeGrant(hashToken(grantId), Provider.ctx);
  return {
    async upsert(id, payload, expiresIn = UNUSED_CLIENT_SECONDS) {
      // Who is signed in is the console's session alone. A second one here could disagree with it.
      if (kind === 'Session') return;
      const hash = hashToken(id);
      const grantId = kind === 'Grant' ? id : payload.grantId;
      const text = JSON.stringify(payload);
      const stranger = await limits.beforeWrite(Provider.ctx, kind, text);
      await saveOauth(db, {
        kind,
        hash,
        stranger,
        sealed: vault.seal(text, ['oauth', kind, hash]),
        grantHash: grantId && hashToken(grantId),
        memberId: payload.accountId,
        expiresAt: new Date(Date.now() + expiresIn * 1000),
      });
      if (stranger !== undefined) await trimStrangers(db, kind, STRANGERS_ROWS);
      if (payload.accountId && payload.clientId) {
        const inUse = { stranger: null, expiresAt: new Date(Date.now() + USED_CLIENT_MS) };
        await updateOauth(db, 'Client', hashToken(payload.clientId), inUse);
        await documents.keep(payload.clientId);
      }
    },
    async find(id) {
      if (kind === 'Client') {
        // The provider reads a request's body itself, and this is its first call to us afterwards.
        await limits.beforeClient(Provider.ctx);
        fitTokenRequest(Provider.ctx, publicUrl);
        const known = knownClient(id);
        if (known) return known;
      }
      const row = await findOauth(db, kind, hashToken(id));
      if (!row) return undefined;
      const payload: AdapterPayload = JSON.parse(vault.open(row.sealed, ['oauth', kind, row.hash]).toString());
      const grace = kind === 'RefreshToken' ? REFRESH_GRACE_MS : 0;
      const spent = row.consumedAt && row.consumedAt.getTime() + grace <= Date.now();
      return spent ? { ...payload, consumed: true } : payload;
    },
    async consume(id) {
      const first = await consumeOauth(db, kind, hashToken(id));
      if (!first && kind !== 'RefreshToken') throw new errors.InvalidGrant('already used');
    },
    destroy: (id) => (kind === 'Grant' ? revokeByGrantId(id) : deleteOauth(db, kind, hashToken(id))),
    revokeByGrantId,
    // Only sessions and the device flow are found by these, and neither is stored.
    findByUid: async () => undefined,
    findByUserCode: async () => undefined,
  };
}
