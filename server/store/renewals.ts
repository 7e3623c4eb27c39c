import { randomUUID } from 'node:crypto';
import { and, eq, lte, sql } from 'drizzle-orm';
import type { Renewals } from '../core/ports/http.js';
import { readCredential, swapCredential } from './credentials.js';
import type { Db } from './db.js';
import { renewalLeases as leases } from './schema/connect.js';

export function createRenewals(db: Db): Renewals {
  return {
    async lease({ name, memberId }) {
      const credential = `${name} ${memberId ?? 'shared'}`;
      // Three times what a token endpoint is given, so only a dead holder's lease runs out.
      const row = { credential, holder: randomUUID(), expiresAt: sql`now() + interval '30 seconds'` };
      const taken = await db
        .insert(leases)
        .values(row)
        .onConflictDoUpdate({ target: leases.credential, set: row, setWhere: lte(leases.expiresAt, sql`now()`) })
        .returning();
      if (taken.length === 0) return undefined;
      return async () => {
        await db.delete(leases).where(and(eq(leases.credential, credential), eq(leases.holder, row.holder)));
      };
    },
    read: (label) => readCredential(db, label),
    swap: (current, sealed) => swapCredential(db, current, sealed),
  };
}
