import { z } from 'zod';
import { LOOPBACK_HOSTS } from '../auth/resource.js';
import { choice, flag, line } from '../core/input.js';
import { exactOrigin, listOf, wholeNumber } from './kinds.js';

const secureUrl = z.string().refine((text) => {
  const url = URL.parse(text);
  return url?.protocol === 'https:' || (url?.protocol === 'http:' && LOOPBACK_HOSTS.includes(url.hostname));
}, 'expected a URL that starts with https:// (or http:// on loopback)');

/** Kept as typed, since a trailing slash is part of an issuer's name. People often paste its configuration's URL. */
const issuer = secureUrl
  .transform((url) => url.replace(/\/\.well-known\/(openid-configuration|oauth-authorization-server)\/?$/, ''))
  .refine((url) => !/[?#]|\/\.well-known\//.test(url), 'expected the issuer alone, without a query or /.well-known/');

// RFC 6749, section 3.3.
const scopes = z
  .string()
  .regex(/^[\s!#-[\]-~]*$/, 'expected scopes separated by spaces or commas')
  .transform((text) => text.split(/[\s,]+/).filter(Boolean));

const emailDomain = z
  .string()
  .toLowerCase()
  .transform((domain) => domain.replace(/^\*?@/, ''))
  .pipe(z.string().regex(/^[\p{L}\p{N}-]+(\.[\p{L}\p{N}-]+)+$/u, 'expected domains such as example.com, each in full'));

export const signInSettings = {
  MCP_SECRET: z
    .string()
    .regex(/^\S{32,}$/, 'expected 32 characters or more, without spaces; make them with: openssl rand -hex 32')
    .optional(),
  REACHER_CIMD_PRIVATE_ORIGINS: listOf(exactOrigin),
  REACHER_ALLOWED_ORIGINS: listOf(exactOrigin),
  REACHER_PASSWORDS: flag.default(true),
  REACHER_SIGNIN_DOMAINS: listOf(emailDomain),

  REACHER_OIDC_ISSUER: issuer.optional(),
  REACHER_OIDC_CLIENT_ID: line(500).optional(),
  REACHER_OIDC_CLIENT_SECRET: z.string().optional(),
  REACHER_OIDC_CLIENT_AUTH: choice(['post', 'basic']).default('post'),
  REACHER_OIDC_NAME: line(40).optional(),
  REACHER_OIDC_SCOPES: scopes.prefault('profile'),
  REACHER_OIDC_GROUPS_CLAIM: line(200).optional(),
  REACHER_OIDC_ACCESS_DAYS: wholeNumber(1, 365).default(30),

  REACHER_OAUTH_ISSUER: issuer.optional(),
  REACHER_OAUTH_JWKS_URL: secureUrl.optional(),
  REACHER_OAUTH_AUDIENCE: line(500).optional(),
  REACHER_OAUTH_SCOPES: scopes.optional(),
  REACHER_OAUTH_GROUPS_CLAIM: line(200).optional(),
};

type Settings = z.infer<z.ZodObject<typeof signInSettings>>;

/** Each setting, and those that mean nothing without it. */
const NEEDS = {
  REACHER_OIDC_ISSUER: ['REACHER_OIDC_CLIENT_ID'],
  REACHER_OIDC_CLIENT_ID: [
    'REACHER_OIDC_ISSUER',
    'REACHER_OIDC_CLIENT_SECRET',
    'REACHER_OIDC_NAME',
    'REACHER_OIDC_GROUPS_CLAIM',
  ],
  REACHER_OAUTH_ISSUER: [
    'REACHER_OAUTH_JWKS_URL',
    'REACHER_OAUTH_AUDIENCE',
    'REACHER_OAUTH_SCOPES',
    'REACHER_OAUTH_GROUPS_CLAIM',
  ],
} as const;

/** Settings that would be ignored, or would lock everyone out, because another is missing. */
export function signInConflicts(settings: Settings): string[] {
  const isSet = new Set(Object.entries(settings).flatMap(([name, value]) => (value === undefined ? [] : [name])));
  const conflicts = Object.entries(NEEDS).flatMap(([needed, by]) =>
    isSet.has(needed) ? [] : by.filter((name) => isSet.has(name)).map((name) => `${name} needs ${needed}`),
  );
  if (!settings.REACHER_OIDC_ISSUER && !settings.REACHER_PASSWORDS) {
    conflicts.push('REACHER_PASSWORDS=off needs REACHER_OIDC_ISSUER, or nobody could sign in');
  }
  if (!settings.REACHER_OIDC_ISSUER && !settings.REACHER_OAUTH_ISSUER && settings.REACHER_SIGNIN_DOMAINS.length > 0) {
    conflicts.push('REACHER_SIGNIN_DOMAINS needs REACHER_OIDC_ISSUER or REACHER_OAUTH_ISSUER');
  }
  return conflicts;
}

export function companyDaysOf(settings: Settings): number | undefined {
  return settings.REACHER_OIDC_ISSUER ? settings.REACHER_OIDC_ACCESS_DAYS : undefined;
}
