import { LRUCache } from 'lru-cache';
import type { Caller } from '../core/access.js';
import { hashToken } from '../vault/tokens.js';

const MAX_CALLERS = 5_000;
/** A caller is read afresh this often, which also records the last use of their token or grant. */
const REMEMBER_MS = 60_000;

export interface RememberedCallers {
  /** Replaces what is known of a token. Undefined is for one that was rejected. */
  keep(token: string, caller: Caller | undefined): void;
  recall(token: string): Caller | undefined;
}

/** Entries end by the clock alone. Whoever uses one has the store check that its revision and token still stand. */
export function rememberCallers(): RememberedCallers {
  const known = new LRUCache<string, { caller: Caller; until: number }>({ max: MAX_CALLERS });
  let revision: number | undefined;

  return {
    keep(token, caller) {
      if (!caller) return void known.delete(hashToken(token));
      if (caller.access.revision !== revision) known.clear();
      revision = caller.access.revision;
      const until = Math.min(Date.now() + REMEMBER_MS, caller.expiresAt ?? Infinity, caller.access.endsAt ?? Infinity);
      known.set(hashToken(token), { caller, until });
    },
    recall(token) {
      const entry = known.get(hashToken(token));
      return entry && Date.now() < entry.until ? entry.caller : undefined;
    },
  };
}
