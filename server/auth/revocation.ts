import type { KoaContextWithOIDC } from 'oidc-provider';
import type { AuditLog } from '../core/audit.js';
import type { Db } from '../store/engine/db.js';
import { memberById } from '../store/members.js';
import { deleteGrant } from '../store/oauth.js';

/** Ends a grant because of a client's request, and records it once. */
export type RevokeGrant = (grantHash: string, request: KoaContextWithOIDC | undefined) => Promise<void>;

export function createGrantRevoker(db: Db, audit: AuditLog): RevokeGrant {
  return async (grantHash, request) => {
    // In no transaction with its audit row: a stolen token must die even while the log cannot be written.
    const grant = await deleteGrant(db, grantHash);
    if (!grant?.memberId) return;
    await audit.append({
      kind: 'signin',
      action: 'grant.revoke',
      member: (await memberById(db, grant.memberId))?.email,
      client: grant.client ?? undefined,
      outcome: 'ok',
      detail: { reason: reasonOf(request), address: request?.ip },
    });
  };
}

function reasonOf(request: KoaContextWithOIDC | undefined): string {
  if (request?.oidc.route !== 'token') return 'client_request';
  return request.oidc.params?.grant_type === 'refresh_token' ? 'refresh_token_reused' : 'code_reused';
}
