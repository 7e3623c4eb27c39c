import { z } from 'zod';
import { parseUrl } from '../core/formats/url.js';
import { line, nameSchema, omissible, parsedBy } from '../core/input.js';
import { emailSchema } from '../core/member.js';
import { namesMember, rulesOn } from '../core/rule.js';
import type { Log } from '../core/services.js';
import { isSiteClosed } from '../policy/site.js';
import { forgetSignIn, savedSignIns } from '../store/browser/sign-ins.js';
import { type Repeating, repeat } from '../store/engine/repeat.js';
import { inChange } from '../store/engine/revision.js';
import { allMembers } from '../store/members.js';
import { allRules } from '../store/rules.js';
import { type Context, change, query } from './operation.js';
import { notFound, removed, scopeOf, subjectOf } from './subject.js';

const FORGET_EVERY_MS = 60_000;

export const listSavedSignIns = query({
  name: 'saved-sign-in.list',
  summary: 'List the sites whose cookies and storage browser sessions have saved; never what is saved',
  route: 'GET /saved-sign-ins',
  who: 'member',
  input: z.object({ member: emailSchema.optional() }),
  output: z.array(
    z.object({ site: z.string(), session: z.string(), member: z.string(), usedAt: z.date(), expiresAt: z.date() }),
  ),
  async read(context, input) {
    const scope = await scopeOf(context, input.member);
    const emails = new Map((scope ? [scope] : await allMembers(context.db)).map(({ id, email }) => [id, email]));
    const saved = await savedSignIns(context.db, scope?.id);
    return saved.map(({ memberId, ...signIn }) => ({ ...signIn, member: emails.get(memberId) ?? '' }));
  },
});

export const removeSavedSignIn = change({
  name: 'saved-sign-in.remove',
  summary:
    "Forget a site's cookies and storage, in one browser session or in all, and close the browsers that have them",
  route: 'DELETE /saved-sign-ins/:site',
  who: 'member',
  input: z.object({
    site: line(2_000).transform(parsedBy((text) => parseUrl(text).origin)),
    session: omissible(nameSchema),
    member: emailSchema.optional(),
  }),
  output: removed,
  async change(context, { site, session, member }) {
    const holder = await subjectOf(context, member);
    const saved = await savedSignIns(context.db, holder.id);
    const named = saved.filter((it) => it.site === site && it.session === (session ?? it.session));
    if (named.length === 0) throw notFound(`saved sign-in of ${holder.email} at ${site}`, 'saved-sign-in');
    for (const signIn of named) await forgetSignIn(context.db, signIn);
    return { result: { removed: site }, target: site, detail: { member: holder.email, session } };
  },
});

/** A site is also lost without an admin's change: when a timed rule ends, or a company sign-in brings other groups. */
export function startForgetting({ db, environment }: Pick<Context, 'db' | 'environment'>, log: Log): Repeating {
  const round = (): Promise<void> => inChange(db, (tx) => forgetLostSites({ db: tx, environment }));
  return repeat(FORGET_EVERY_MS, round, (err) => log.warn({ err }, 'sign-ins at lost sites could not be forgotten'));
}

/** A site can be lost by a change to a rule, a group or a member, so every change is followed by this. */
export async function forgetLostSites({ db, environment }: Pick<Context, 'db' | 'environment'>): Promise<void> {
  const saved = await savedSignIns(db);
  if (saved.length === 0) return;
  const siteRules = rulesOn('site', [...environment.rules, ...(await allRules(db))]).filter(
    ({ until }) => !until || until > new Date(),
  );
  const rulesOf = new Map(
    (await allMembers(db)).map((member) => [
      member.id,
      siteRules.filter(({ audience }) => namesMember(audience, member)),
    ]),
  );
  for (const signIn of saved) {
    if (isSiteClosed(signIn.site, rulesOf.get(signIn.memberId) ?? [])) await forgetSignIn(db, signIn);
  }
}
