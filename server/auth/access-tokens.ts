import { createPublicKey } from 'node:crypto';
import { errors, jwtVerify } from 'jose';
import { z } from 'zod';
import { resourcesOf } from './resource.js';
import { remembering } from './verified-tokens.js';

const claimsSchema = z.object({
  sub: z.string(),
  client_id: z.string(),
  grant: z.string(),
  exp: z.number(),
  scope: z.string().default(''),
});

export type AccessTokenClaims = z.infer<typeof claimsSchema>;

/** Undefined for anything but an unexpired access token that this server issued for /mcp. */
export type VerifyAccessToken = (token: string) => Promise<AccessTokenClaims | undefined>;

export function createAccessTokenVerifier(publicUrl: string, signingKey: Buffer): VerifyAccessToken {
  const key = createPublicKey({ key: JSON.parse(signingKey.toString()), format: 'jwk' });
  // RFC 9068, section 4.
  const checks = {
    issuer: publicUrl,
    audience: resourcesOf(publicUrl),
    algorithms: ['ES256'],
    typ: 'at+jwt',
    requiredClaims: ['exp'],
  };
  return remembering(async (token) => {
    try {
      return claimsSchema.safeParse((await jwtVerify(token, key, checks)).payload).data;
    } catch (error) {
      if (error instanceof errors.JOSEError) return undefined;
      throw error;
    }
  });
}
