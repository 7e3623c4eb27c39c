import { z } from 'zod';
import { type CredentialLabel, credentialBinding, type SealedCredential } from '../core/credential.js';
import { ReacherError } from '../core/errors.js';
import { isWildcard, parseBase, parseUrl } from '../core/formats/url.js';
import { line, nameSchema, parsedBy } from '../core/input.js';
import { emailSchema } from '../core/member.js';
import { warningAbout } from '../core/secrets.js';
import { credentialLabels, credentialsFor, deleteCredentials, saveCredential } from '../store/credentials.js';
import { parseSeed } from '../vault/one-time-codes.js';
import { type Context, change, query } from './operation.js';
import { notFound, removed, scopeOf, subjectOf } from './subject.js';

const MAX_PER_MEMBER = 100;

/** People paste the address of the sign-in page, of which only the origin counts. */
function parseSite(text: string): string {
  const { origin } = parseUrl(text);
  if (isWildcard(origin)) throw new ReacherError('invalid_input', 'a site login is for one origin, not a wildcard');
  return parseBase(origin).origin;
}

/** Spaces at either end may be part of a password; the line end that `echo` adds is not. */
const passwordSchema = z
  .string()
  .max(1_024)
  .overwrite((text) => text.replace(/\r?\n$/, ''))
  .regex(/^[^\p{Cc}\p{Cs}]+$/u, 'must be one line, not empty and without control characters');

const whose = z.object({ name: nameSchema, member: emailSchema.optional() });
const siteLoginSchema = z.object({
  name: z.string(),
  site: z.string(),
  member: z.string().nullable(),
  /** For HTTP authentication. */
  username: z.string().nullable(),
  /** Whether it has a seed for one-time codes. */
  totp: z.boolean(),
});

/** What a member's login has besides its password. */
function extrasOf(
  vault: Context['vault'],
  own: SealedCredential[],
  name: string,
): { username: string | null; totp: boolean } {
  const part = (kind: CredentialLabel['kind']): SealedCredential | undefined =>
    own.find((it) => it.kind === kind && it.name === name);
  const user = part('site-user');
  return {
    username: user ? vault.open(user.sealed, credentialBinding(user)).toString() : null,
    totp: part('site-totp') !== undefined,
  };
}

export const listSiteLogins = query({
  name: 'site-login.list',
  summary: 'List the passwords that the browser can type; never the passwords themselves',
  route: 'GET /site-logins',
  who: 'member',
  input: z.object({ member: emailSchema.optional() }),
  output: z.array(siteLoginSchema.extend({ updatedAt: z.date() })),
  async read(context, input) {
    const scope = await scopeOf(context, input.member);
    const logins = (await credentialLabels(context.db, 'site')).filter(
      ({ memberId }) => !scope || memberId === scope.id,
    );
    const held = new Map<string | null, SealedCredential[]>();
    for (const { memberId } of logins) {
      if (memberId && !held.has(memberId)) held.set(memberId, await credentialsFor(context.db, memberId));
    }
    return logins.map(({ name, destination: site, member, memberId, updatedAt }) => ({
      name,
      site,
      member,
      ...extrasOf(context.vault, held.get(memberId) ?? [], name),
      updatedAt,
    }));
  },
});

export const setSiteLogin = change({
  name: 'site-login.set',
  summary:
    "Store a member's password for one site, with a user name or a seed for one-time codes. What is left out stays, and null removes",
  route: 'PUT /site-logins/:name',
  who: 'member',
  input: whose
    .extend({
      site: line(2_000).transform(parsedBy(parseSite)),
      secret: passwordSchema.optional(),
      username: line(256)
        .regex(/^[^:]*$/, 'must not hold a colon')
        .nullish(),
      totp: z.string().max(2_000).transform(parsedBy(parseSeed)).nullish(),
    })
    .strict(),
  output: siteLoginSchema.extend({ warning: z.string().optional() }),
  async change(context, { name, member, site, secret, username, totp }) {
    const { db, vault } = context;
    const { id: memberId, email } = await subjectOf(context, member);
    const own = await credentialsFor(db, memberId);
    const logins = own.filter(({ kind }) => kind === 'site');
    const earlier = logins.find((it) => it.name === name);
    if (!earlier && logins.length >= MAX_PER_MEMBER) {
      throw new ReacherError('conflict', `A member can have at most ${MAX_PER_MEMBER} site logins`);
    }
    // Nothing that was stored for one origin may be carried to another.
    const staysPut = earlier?.destination === site;
    if (!staysPut && secret === undefined) {
      throw new ReacherError('invalid_input', `secret: required, since ${name} has no password for ${site} yet`);
    }
    const parts = [
      ['site', secret],
      ['site-user', username],
      ['site-totp', totp && JSON.stringify(totp)],
    ] as const;
    for (const [kind, text] of parts) {
      const label: CredentialLabel = { kind, name, memberId, destination: site };
      if (text) await saveCredential(db, { ...label, sealed: vault.seal(text, credentialBinding(label)) });
      else if (text === null || !staysPut) await deleteCredentials(db, { kind, name, memberId });
    }
    const detail = { name, site, member: email, ...extrasOf(vault, await credentialsFor(db, memberId), name) };
    const lostSeed = extrasOf(vault, own, name).totp && !detail.totp && totp === undefined;
    const warnings = [
      lostSeed && `Its seed for one-time codes was for ${earlier?.destination}, and is gone.`,
      secret && warningAbout([secret]),
    ];
    return { result: { ...detail, warning: warnings.filter(Boolean).join(' ') || undefined }, target: site, detail };
  },
});

export const removeSiteLogin = change({
  name: 'site-login.remove',
  summary: 'Delete a site login',
  route: 'DELETE /site-logins/:name',
  who: 'member',
  input: whose,
  output: removed,
  async change(context, { name, member }) {
    const holder = await subjectOf(context, member);
    const count = await deleteCredentials(context.db, { kind: 'site', name, memberId: holder.id });
    if (count === 0) throw notFound(`site login ${name} of ${holder.email}`, 'site-login');
    for (const kind of ['site-user', 'site-totp'] as const)
      await deleteCredentials(context.db, { kind, name, memberId: holder.id });
    return { result: { removed: name }, target: name, detail: { member: holder.email } };
  },
});
