import { BASE32, codeAt } from '../vault/one-time-codes.js';
import { sameSecret } from '../vault/tokens.js';

const STEP_MS = 30_000;

/** RFC 4648, section 6, without padding. */
export function base32(bytes: Uint8Array): string {
  const bits = Array.from(bytes, (byte) => byte.toString(2).padStart(8, '0')).join('');
  return bits.replace(/.{1,5}/g, (group) => BASE32.charAt(Number.parseInt(group.padEnd(5, '0'), 2)));
}

/** The time step that a code belongs to, allowing one either way for a phone's clock (RFC 6238, section 5.2). */
export function stepOf(secret: Uint8Array, code: string, now: number): number | undefined {
  const current = Math.floor(now / STEP_MS);
  return [current + 1, current, current - 1].find((step) => sameSecret(codeAt(secret, step), code));
}

/** What an authenticator app reads from the QR code. */
export function provisioningUri(secret: Uint8Array, account: string): string {
  return `otpauth://totp/Reacher:${encodeURIComponent(account)}?secret=${base32(secret)}&issuer=Reacher`;
}
