import { z } from 'zod';
import { type CredentialLabel, credentialBinding } from '../core/credential.js';
import { ReacherError } from '../core/errors.js';
import { isWildcard, parseBase, parseUrl } from '../core/formats/url.js';
import { line, nameSchema, parsedBy } from '../core/input.js';
import { emailSchema } from '../core/member.js';
import { warningAbout } from '../core/secrets.js';
import { credentialLabels, credentialsFor, deleteCredentials, saveCredential } from '../store/credentials.js';
import { change, query } from './operation.js';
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
const siteLoginSchema = z.object({ name: z.string(), site: z.string(), member: z.string().nullable() });

export const listSiteLogins = query({
  name: 'site-login.list',
  summary: 'List the passwords that the browser can type; never the passwords themselves',
  route: 'GET /site-logins',
  who: 'member',
  input: z.object({ member: emailSchema.optional() }),
  output: z.array(siteLoginSchema.extend({ updatedAt: z.date() })),
  async read(context, input) {
    const scope = await scopeOf(context, input.member);
    return (await credentialLabels(context.db, 'site'))
      .filter(({ memberId }) => !scope || memberId === scope.id)
      .map(({ name, destination, member, updatedAt }) => ({ name, site: destination, member, updatedAt }));
  },
});

export const setSiteLogin = change({
  name: 'site-login.set',
  summary: "Store a member's password for one site, which the browser types for {{secret:NAME}}",
  route: 'PUT /site-logins/:name',
  who: 'member',
  input: whose.extend({ site: line(2_000).transform(parsedBy(parseSite)), secret: passwordSchema }).strict(),
  output: siteLoginSchema.extend({ warning: z.string().optional() }),
  async change(context, { name, member, site, secret }) {
    const holder = await subjectOf(context, member);
    const others = (await credentialsFor(context.db, holder.id)).filter((it) => it.kind === 'site' && it.name !== name);
    if (others.length >= MAX_PER_MEMBER) {
      throw new ReacherError('conflict', `A member can have at most ${MAX_PER_MEMBER} site logins`);
    }
    const label: CredentialLabel = { kind: 'site', name, memberId: holder.id, destination: site };
    await saveCredential(context.db, { ...label, sealed: context.vault.seal(secret, credentialBinding(label)) });
    const result = { name, site, member: holder.email };
    return { result: { ...result, warning: warningAbout([secret]) }, target: site, detail: result };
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
    return { result: { removed: name }, target: name, detail: { member: holder.email } };
  },
});
