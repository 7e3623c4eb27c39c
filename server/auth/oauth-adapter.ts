import { type Adapter, type AdapterPayload, errors } from 'oidc-provider';
import type { Vault } from '../core/services.js';
import type { Db } from '../store/db.js';
import { consumeOauth, deleteGrant, deleteOauth, findOauth, saveOauth } from '../store/oauth.js';
import { hashToken } from '../vault/tokens.js';

/** Claude refreshes from several places at once. After this, reuse is taken for theft and revokes the grant. */
const REFRESH_GRACE_MS = 120_000;

/** Claude registers anew on every connect, so a client that nobody consents to is soon dropped. */
const UNUSED_CLIENT_SECONDS = 24 * 3600;

export function createAdapter(db: Db, vault: Vault, kind: string): Adapter {
  return {
    async upsert(id, payload, expiresIn = UNUSED_CLIENT_SECONDS) {
      // Who is signed in is the console's session alone. A second one here could disagree with it.
      if (kind === 'Session') return;
      const hash = hashToken(id);
      const grantId = kind === 'Grant' ? id : payload.grantId;
      await saveOauth(db, {
        kind,
        hash,
        sealed: vault.seal(JSON.stringify(payload), ['oauth', kind, hash]),
        grantHash: grantId && hashToken(grantId),
        memberId: payload.accountId,
        expiresAt: new Date(Date.now() + expiresIn * 1000),
      });
    },
    async find(id) {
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
    destroy: (id) => deleteOauth(db, kind, hashToken(id)),
    revokeByGrantId: (grantId) => deleteGrant(db, hashToken(grantId)),
    // Only sessions and the device flow are found by these, and neither is stored.
    findByUid: async () => undefined,
    findByUserCode: async () => undefined,
  };
}
