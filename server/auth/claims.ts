import { z } from 'zod';
import { ReacherError } from '../core/errors.js';
import { isObject } from '../core/formats/json.js';
import { line } from '../core/input.js';
import { emailSchema, groupName } from '../core/member.js';

const MAX_GROUPS = 200;
const GOOGLE = /^(https:\/\/)?accounts\.google\.com$/;
const GMAIL = ['gmail.com', 'googlemail.com'];

export type Claims = Record<string, unknown>;

/** Someone, as an outside issuer describes them. */
export interface Person {
  issuer: string;
  subject: string;
  /** The token's `sub`, by which a member may have been linked before, where `subject` is another claim. */
  login: string | undefined;
  issuedAt: Date;
  email: string | undefined;
  verified: boolean;
  /** Whether the issuer checked the address once, but does not run its mailbox. */
  unmanaged: boolean;
  /** The domain that the issuer vouches they belong to. */
  domain: string | undefined;
  /** Undefined when no claim is configured. */
  groups: string[] | undefined;
}

// Not trimmed: subjects are compared exactly (OpenID Connect Core, section 5.7).
const subjectSchema = z.string().refine((sub) => line(255).safeParse(sub).data === sub);
const identitySchema = z.object({ iss: z.string(), sub: subjectSchema, iat: z.number().default(0) });

/** Reads claims whose signature, issuer and audience have been checked. */
export function personOf(claims: Claims, groupsClaim: string | undefined): Person {
  const identity = identitySchema.safeParse(claims).data;
  if (!identity) throw new ReacherError('forbidden', 'The provider sent no usable subject (sub)');
  // Lower case turns the Kelvin sign into a plain k, and so one mailbox into another.
  const lookalike = typeof claims.email === 'string' && claims.email.includes('\u212a');
  const email = lookalike ? undefined : emailSchema.safeParse(claims.email).data;
  const domain = email?.split('@')[1];
  // A private Google account can carry a company's address, and keeps it when the mailbox changes hands.
  const unmanaged = GOOGLE.test(identity.iss) && !claims.hd && !GMAIL.includes(domain ?? '');
  const uid = oktaUserOf(claims);
  return {
    issuer: identity.iss,
    subject: uid ?? identity.sub,
    // People can choose their login, and one that is spelled as an id would find the member who has that id.
    login: uid && !identity.sub.startsWith('00u') ? identity.sub : undefined,
    issuedAt: new Date(Math.min(identity.iat * 1000, Date.now())),
    email,
    // Some providers send a string, or a 1. Microsoft Entra ID has a claim of its own.
    verified: /^(true|1)$/i.test(String(claims.email_verified ?? claims.xms_edov)),
    unmanaged,
    domain: GOOGLE.test(identity.iss) && !claims.hd ? undefined : domain,
    groups: groupsClaim === undefined ? undefined : groupsOf(claims, groupsClaim),
  };
}

/**
 * In Okta's access tokens `sub` is the login, and `uid` is the id that its ID tokens have as `sub`. Elsewhere `uid` may
 * be a name that people choose, so it counts only with Okta's own prefix or its `cid` claim.
 */
function oktaUserOf({ uid, cid }: Claims): string | undefined {
  const id = subjectSchema.safeParse(uid).data;
  return id?.startsWith('00u') || typeof cid === 'string' ? id : undefined;
}

/** A claim by its whole name, which may be a URL, or by a path such as `realm_access.roles`. */
export function claimAt(claims: Claims, name: string): unknown {
  return claims[name] ?? name.split('.').reduce<unknown>((at, key) => (isObject(at) ? at[key] : undefined), claims);
}

/** A list that we cannot read whole is refused: a deny rule may name the group that is missing. */
function groupsOf(claims: Claims, name: string): string[] {
  const listed = [claimAt(claims, name) ?? []].flat();
  const keptElsewhere = isObject(claims._claim_names) && name in claims._claim_names;
  if (keptElsewhere || listed.length > MAX_GROUPS) {
    throw new ReacherError('forbidden', `The provider has more than ${MAX_GROUPS} groups for you`, {
      hint: 'An admin can have it send only the groups that Reacher needs.',
    });
  }
  const names = z.array(z.union([z.string(), z.number()])).safeParse(listed).data;
  if (!names) throw new ReacherError('forbidden', `The provider's claim "${name}" is not a list of group names`);
  return [...new Set(names.map((it) => groupName(String(it))).filter(Boolean))].sort();
}
