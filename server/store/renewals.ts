import { randomUUID } from 'node:crypto';
import type { Renewals } from '../core/ports/http.js';
import { readCredential, swapCredential } from './credentials.js';
import type { Db } from './engine/db.js';
import { createLeases } from './leases.js';
import { renewalLeases } from './schema/connect.js';

/** Three times what a token endpoint is given, so only a dead holder's lease runs out. */
const LEASE_MS = 30_000;

export function createRenewals(db: Db): Renewals {
  const leases = createLeases(db, renewalLeases.credential);
  return {
    async lease({ name, memberId }) {
      const [key, holder] = [`${name} ${memberId ?? 'shared'}`, randomUUID()];
      return (await leases.take(key, holder, LEASE_MS)) ? () => leases.release(key, holder, 0) : undefined;
    },
    read: (label) => readCredential(db, label),
    swap: (current, sealed) => swapCredential(db, current, sealed),
  };
}
