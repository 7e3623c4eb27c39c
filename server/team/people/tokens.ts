import { z } from 'zod';
import { ReacherError } from '../../core/errors.js';
import { flag, line } from '../../core/input.js';
import { actorName, emailSchema } from '../../core/member.js';
import { DAY_MS } from '../../core/wall-clock.js';
import { vouchedUntil } from '../../store/identities.js';
import { allGrants, deleteGrant } from '../../store/oauth.js';
import { deleteToken, insertToken, personalTokens, type Token } from '../../store/tokens.js';
import { hashToken, newToken } from '../../vault/tokens.js';
import { type Context, change, query } from '../operation.js';
import { notFound, removed, scopeOf, subjectOf } from '../subject.js';

const MAX_TOKENS = 100;

const ofMember = z.object({ member: emailSchema.optional() });
const identified = z.object({ id: line(100) });

const tokenSchema = z.object({
  id: z.string(),
  member: z.string(),
  name: z.string(),
  admin: z.boolean(),
  createdBy: z.string(),
  createdAt: z.date(),
  expiresAt: z.date(),
  lastUsedAt: z.date().nullable(),
});

function shown(
  { id, name, kind, createdBy, createdAt, expiresAt, lastUsedAt }: Token,
  member: string,
): z.infer<typeof tokenSchema> {
  return { id, member, name, admin: kind === 'admin', createdBy, createdAt, expiresAt, lastUsedAt };
}

async function expiryOf({ db, actor, companyDays }: Context, days: number): Promise<Date> {
  const asked = new Date(Date.now() + days * DAY_MS);
  const latest = actor.member && (await vouchedUntil(db, actor.member.id, companyDays));
  if (latest && actor.via === 'api') {
    throw new ReacherError('forbidden', 'With company sign-in an admin token cannot make another token', {
      hint: 'Make it in the console, under Clients and tokens.',
    });
  }
  return latest && latest < asked ? latest : asked;
}

export const listTokens = query({
  name: 'token.list',
  summary: 'List personal tokens',
  route: 'GET /tokens',
  who: 'member',
  input: ofMember,
  output: z.array(tokenSchema),
  async read(context, { member }) {
    const tokens = await personalTokens(context.db, (await scopeOf(context, member))?.id);
    return tokens.map((token) => shown(token, token.member));
  },
});

export const createToken = change({
  name: 'token.create',
  summary: 'Make a personal token, which is shown this once',
  route: 'POST /tokens',
  who: 'member',
  input: ofMember
    .extend({
      name: line(80).default('personal'),
      admin: flag.default(false),
      days: z.coerce.number().positive().max(3650).default(90),
    })
    .strict(),
  output: tokenSchema.extend({ token: z.string() }),
  async change(context, { member: email, name, admin, days }) {
    const { db, actor } = context;
    const member = await subjectOf(context, email);
    if (actor.via !== 'local' && actor.member.id !== member.id) {
      throw new ReacherError('forbidden', 'Only the CLI on the server itself can make a token for someone else');
    }
    if (member.status === 'disabled') throw new ReacherError('conflict', `${member.email} is disabled`);
    if (admin && member.role !== 'admin') throw new ReacherError('forbidden', `${member.email} is not an admin`);
    if ((await personalTokens(db, member.id)).length >= MAX_TOKENS) {
      throw new ReacherError('conflict', `A member can have ${MAX_TOKENS} tokens`, { hint: 'Revoke some first.' });
    }
    const kind = admin ? 'admin' : 'mcp';
    const token = newToken(kind);
    const expiresAt = await expiryOf(context, days);
    const row = await insertToken(db, {
      memberId: member.id,
      kind,
      name,
      hash: hashToken(token),
      createdBy: actorName(actor),
      expiresAt,
    });
    return {
      result: { ...shown(row, member.email), token },
      target: member.email,
      detail: { id: row.id, name, admin, expiresAt },
    };
  },
});

export const removeToken = change({
  name: 'token.remove',
  summary: 'Revoke a personal token',
  route: 'DELETE /tokens/:id',
  who: 'member',
  input: identified,
  output: removed,
  async change(context, { id }) {
    const token = (await personalTokens(context.db, (await scopeOf(context, undefined))?.id)).find(
      (it) => it.id === id,
    );
    if (!token) throw notFound(`token ${id}`, 'token');
    await deleteToken(context.db, id);
    return { result: { removed: id }, target: token.member, detail: { id, name: token.name } };
  },
});

export const listGrants = query({
  name: 'grant.list',
  summary: 'List the OAuth clients that members have connected',
  route: 'GET /grants',
  who: 'member',
  input: ofMember,
  output: z.array(
    z.object({
      id: z.string(),
      member: z.string(),
      client: z.string().nullable(),
      createdAt: z.date(),
      expiresAt: z.date(),
      lastUsedAt: z.date().nullable(),
    }),
  ),
  read: async (context, { member }) => allGrants(context.db, (await scopeOf(context, member))?.id),
});

export const removeGrant = change({
  name: 'grant.remove',
  summary: 'Disconnect an OAuth client',
  route: 'DELETE /grants/:id',
  who: 'member',
  input: identified,
  output: removed,
  async change(context, { id }) {
    const grant = (await allGrants(context.db, (await scopeOf(context, undefined))?.id)).find((it) => it.id === id);
    if (!grant) throw notFound(`grant ${id}`, 'grant');
    await deleteGrant(context.db, id);
    return { result: { removed: id }, target: grant.member, detail: { client: grant.client } };
  },
});
