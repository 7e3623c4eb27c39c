import { and, eq, gt, sql } from 'drizzle-orm';
import type { Access, Caller, CurrentAccess, Environment } from '../core/access.js';
import { ownRule } from '../core/connection.js';
import { namesMember } from '../core/rule.js';
import { usableConnections } from './connections.js';
import { credentialsFor } from './credentials.js';
import { inBatches } from './engine/batches.js';
import { type Db, only, SNAPSHOT } from './engine/db.js';
import { allHosts } from './hosts.js';
import { memberById } from './members.js';
import { noteGrantUse } from './oauth.js';
import { readPause } from './pause.js';
import { rulesForEveryone, rulesNaming } from './rules.js';
import { oauth } from './schema/oauth.js';
import { revision } from './schema/team.js';
import { tokens } from './schema/tokens.js';
import { readSwitches } from './switches.js';
import { noteUse, unexpired } from './tokens.js';

type TeamWide = Pick<Access, 'revision' | 'pause' | 'keepOutputDays' | 'rules' | 'connections' | 'hosts'>;

/** Its access is replaced whenever a timed rule in it ends. */
interface Cached {
  access: Access | undefined;
}

export interface AccessReader {
  byMember: CurrentAccess;
  byToken(hash: string): Promise<Caller | undefined>;
  byGrant(hash: string): Promise<Caller | undefined>;
  /** A caller's access as it is now. Undefined once their token or grant has ended, or their member is disabled. */
  again(caller: Caller): Promise<Access | undefined>;
}

/** Reads one member's access, for when no call is waiting on it. */
export async function readAccess(db: Db, environment: Environment, memberId: string): Promise<Access | undefined> {
  return readMember(db, environment, await readTeamWide(db, environment), memberId);
}

/**
 * One prepared read gives a token or grant, and the team's revision. Rules and credentials are read again whenever
 * that revision has moved, so a change made anywhere applies at once.
 */
export function createAccessReader(db: Db, environment: Environment): AccessReader {
  const anyHash = sql`any(${sql.placeholder('hashes')})`;
  const currentRevision = db.select().from(revision).prepare('revision');
  const tokensByHash = db
    .select({
      hash: tokens.hash,
      id: tokens.id,
      memberId: tokens.memberId,
      name: tokens.name,
      lastUsedAt: tokens.lastUsedAt,
      at: revision.value,
    })
    .from(tokens)
    .crossJoin(revision)
    .where(and(eq(tokens.hash, anyHash), eq(tokens.kind, 'mcp'), unexpired))
    .prepare('token_and_revision');
  const grantsByHash = db
    .select({
      hash: oauth.hash,
      memberId: oauth.memberId,
      client: oauth.client,
      lastUsedAt: oauth.lastUsedAt,
      at: revision.value,
    })
    .from(oauth)
    .crossJoin(revision)
    .where(and(eq(oauth.kind, 'Grant'), eq(oauth.hash, anyHash), gt(oauth.expiresAt, sql`now()`)))
    .prepare('grant_and_revision');
  const findTokens = inBatches(async (hashes: string[]) => {
    const found = await tokensByHash.execute({ hashes });
    for (const token of found) await noteUse(db, token);
    return found;
  });
  const findGrants = inBatches(async (hashes: string[]) => {
    const found = await grantsByHash.execute({ hashes });
    for (const grant of found) await noteGrantUse(db, grant);
    return found;
  });

  let shared: TeamWide | undefined;
  let known: { at: number; members: Map<string, Promise<Cached>> } | undefined;

  /** It reads one snapshot, since an allow from before a change must not meet the denies from after it. */
  function readWhole(memberId: string): Promise<Access | undefined> {
    return db.transaction(async (tx) => {
      const at = only(await tx.select().from(revision)).value;
      const teamWide = shared?.revision === at ? shared : await readTeamWide(tx, environment);
      shared = teamWide;
      return readMember(tx, environment, teamWide, memberId);
    }, SNAPSHOT);
  }

  async function accessAt(at: number, memberId: string): Promise<Access | undefined> {
    if (known?.at !== at) known = { at, members: new Map() };
    let reading = known.members.get(memberId);
    if (!reading) {
      reading = readWhole(memberId).then((access) => ({ access: access && asOfNow(access) }));
      known.members.set(memberId, reading);
      reading.catch(() => {
        known = undefined;
      });
    }
    const cached = await reading;
    if (cached.access?.endsAt && Date.now() >= cached.access.endsAt) cached.access = asOfNow(cached.access);
    return cached.access;
  }

  const byMember: CurrentAccess = async (memberId) => accessAt(only(await currentRevision.execute()).value, memberId);

  async function byToken(hash: string): Promise<Caller | undefined> {
    const token = (await findTokens(hash)).find((it) => it.hash === hash);
    const access = token && (await accessAt(token.at, token.memberId));
    return access && { access, client: `token: ${token.name}`, premise: { revision: access.revision, token: hash } };
  }

  async function byGrant(hash: string): Promise<Caller | undefined> {
    const grant = (await findGrants(hash)).find((it) => it.hash === hash);
    if (!grant?.memberId) return undefined;
    const access = await accessAt(grant.at, grant.memberId);
    const client = grant.client ?? 'OAuth client';
    return access && { access, client, premise: { revision: access.revision, grant: hash } };
  }

  async function again({ access, premise: { token, grant } }: Caller): Promise<Access | undefined> {
    if (token) return (await byToken(token))?.access;
    return grant ? (await byGrant(grant))?.access : byMember(access.member.id);
  }

  return { byMember, byToken, byGrant, again };
}

/** A timed rule ends without a change to the store, so the revision does not tell of it. */
function asOfNow(access: Access): Access {
  const now = Date.now();
  const rules = access.rules.filter(({ until }) => !until || until.getTime() > now);
  const endsAt = rules.reduce(
    (first, { until }) => Math.min(first, until?.getTime() ?? first),
    Number.POSITIVE_INFINITY,
  );
  return { ...access, rules, endsAt };
}

async function readTeamWide(db: Db, environment: Environment): Promise<TeamWide> {
  return {
    revision: only(await db.select().from(revision)).value,
    pause: await readPause(db),
    keepOutputDays: (await readSwitches(db)).keepOutputDays,
    rules: await rulesForEveryone(db),
    connections: await usableConnections(db, environment),
    hosts: await allHosts(db),
  };
}

async function readMember(db: Db, environment: Environment, team: TeamWide, id: string): Promise<Access | undefined> {
  const member = await memberById(db, id);
  if (!member || member.status === 'disabled') return undefined;
  const fromSettings = environment.rules.filter(({ audience }) => namesMember(audience, member));
  const own = team.connections.filter(({ memberId }) => memberId === id).map((it) => ownRule(it, member));
  return {
    member,
    revision: team.revision,
    pause: team.pause,
    keepOutputDays: team.keepOutputDays,
    // Only an admin can make a rule for someone else.
    rules: [...fromSettings, ...own, ...team.rules, ...(await rulesNaming(db, member))].map((rule) =>
      rule.madeBy && rule.madeBy !== member.email ? { ...rule, byOtherAdmin: true } : rule,
    ),
    connections: team.connections.filter(({ memberId }) => memberId === null || memberId === id),
    hosts: team.hosts,
    credentials: await credentialsFor(db, id),
  };
}
