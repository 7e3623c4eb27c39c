import { createHmac } from 'node:crypto';
import { z } from 'zod';
import { ReacherError } from '../core/errors.js';
import { choice, parseInput } from '../core/input.js';

export const BASE32 = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ234567';

/** What an authenticator app keeps for one account. */
export const seedSchema = z.object({
  secret: z
    .string()
    .overwrite((text) => text.replace(/[\s=-]/g, '').toUpperCase())
    .regex(
      /^[A-Z2-7]{16,256}$/,
      'expected the setup key that the site shows beside its QR code, not a code of six digits',
    ),
  algorithm: choice(['sha1', 'sha256', 'sha512']).default('sha1'),
  digits: z.coerce.number().int().min(6).max(8).default(6),
  period: z.coerce.number().int().min(10).max(300).default(30),
});
export type Seed = z.infer<typeof seedSchema>;

/** Reads a setup key, or the `otpauth://` link that a QR code holds. */
export function parseSeed(text: string): Seed {
  const link = URL.parse(text.trim());
  if (!link) return parseInput(seedSchema, { secret: parseInput(seedSchema.shape.secret, text) });
  if (link.protocol !== 'otpauth:' || link.host.toLowerCase() !== 'totp') {
    throw new ReacherError('invalid_input', 'expected a setup key, or a link that starts with otpauth://totp/');
  }
  return parseInput(seedSchema, Object.fromEntries(link.searchParams));
}

/** RFC 4226, section 5.3. */
export function codeAt(key: Uint8Array, step: number, digits = 6, algorithm = 'sha1'): string {
  const counter = Buffer.alloc(8);
  counter.writeBigInt64BE(BigInt(step));
  const mac = createHmac(algorithm, key).update(counter).digest();
  const truncated = mac.readUInt32BE(mac.readUInt8(mac.length - 1) & 0x0f) & 0x7fff_ffff;
  return String(truncated % 10 ** digits).padStart(digits, '0');
}

/** RFC 6238, section 4.2. */
export function codeOf({ secret, algorithm, digits, period }: Seed, now: number): string {
  const bits = Array.from(secret, (char) => BASE32.indexOf(char).toString(2).padStart(5, '0')).join('');
  const key = Buffer.from((bits.match(/.{8}/g) ?? []).map((byte) => Number.parseInt(byte, 2)));
  return codeAt(key, Math.floor(now / 1000 / period), digits, algorithm);
}
