import { LRUCache } from 'lru-cache';
import { hashToken } from '../vault/tokens.js';

type Verify<Claims> = (token: string) => Promise<Claims | undefined>;

/**
 * Verifies a token once, and from then on checks only that `exp` (in seconds) has not come. Refusals are not kept,
 * so a stranger cannot push anything out; past `capacity` the least used token has to be verified again.
 */
export function remembering<Claims extends { exp: number }>(verify: Verify<Claims>, capacity = 5000): Verify<Claims> {
  const verified = new LRUCache<string, Claims>({ max: capacity });
  return async (token) => {
    const hash = hashToken(token);
    const known = verified.get(hash);
    if (known && Date.now() < known.exp * 1000) return known;
    verified.delete(hash);

    const claims = await verify(token);
    if (!claims) return undefined;
    verified.set(hash, claims);
    return claims;
  };
}
