import { createHmac, hash, randomBytes, timingSafeEqual } from 'node:crypto';

/** The prefix lets secret scanners, and people, recognise a leaked token. */
export function newToken(kind: string): string {
  return `rch_${kind}_${randomBytes(32).toString('base64url')}`;
}

/** Tokens are random and long, so a fast hash is enough. */
export function hashToken(token: string): string {
  return hash('sha256', token);
}

export function sameSecret(a: string, b: string): boolean {
  return timingSafeEqual(hash('sha256', a, 'buffer'), hash('sha256', b, 'buffer'));
}

export function keyedHash(key: Uint8Array, text: string): string {
  return createHmac('sha256', key).update(text).digest('base64url');
}
