import { createHmac, hash, randomBytes, timingSafeEqual } from 'node:crypto';
import { base64Forms } from './forms.js';

/** The prefix lets secret scanners, and people, recognise a leaked token. */
export function newToken(kind: string): string {
  return `rch_${kind}_${randomBytes(32).toString('base64url')}`;
}

/** Matches every token that Reacher issues: those above, and each JWT whose header names its signing key. */
export function issuedTokens(signingKeyId: string): RegExp {
  const keyId = base64Forms(signingKeyId).filter((form) => /^[\w-]+$/.test(form));
  const jwt = `eyJ[\\w-]{0,80}(?:${keyId.join('|')})[\\w-]{0,80}\\.[\\w-]{1,4000}\\.[\\w-]{86}`;
  return new RegExp(`rch(?:_|%5[fF])[a-z]{1,12}(?:_|%5[fF])[\\w-]{43}|${jwt}`, 'g');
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
