import { eq, inArray, type SQL, sql } from 'drizzle-orm';
import { spellingsOf } from '../core/formats/mailbox.js';
import type { Member } from '../core/member.js';
import { type Db, only } from './engine/db.js';
import { groups, members, memberships } from './schema/team.js';

type MemberRow = typeof members.$inferInsert;

function selectMembers(db: Db, where?: SQL): Promise<Member[]> {
  return db
    .select({
      id: members.id,
      email: members.email,
      role: members.role,
      owner: members.owner,
      status: sql<Member['status']>`case when ${members.disabledAt} is not null then 'disabled'
        when ${members.joinedAt} is null then 'invited' else 'active' end`,
      groups: sql<string[]>`array_remove(array_agg(${memberships.group} order by ${memberships.group}), null)`,
    })
    .from(members)
    .leftJoin(memberships, eq(memberships.memberId, members.id))
    .where(where)
    .groupBy(members.id)
    .orderBy(members.email);
}

export function allMembers(db: Db): Promise<Member[]> {
  return selectMembers(db);
}

export async function memberById(db: Db, id: string): Promise<Member | undefined> {
  return (await selectMembers(db, eq(members.id, id)))[0];
}

export async function memberByEmail(db: Db, email: string): Promise<Member | undefined> {
  return (await selectMembers(db, eq(members.email, email)))[0];
}

/** By any spelling of an address. Where earlier releases let in two spellings, each member keeps their own. */
export async function memberByMailbox(db: Db, email: string): Promise<Member | undefined> {
  const found = await selectMembers(db, inArray(members.email, spellingsOf(email)));
  return found.length === 1 ? found[0] : found.find((member) => member.email === email);
}

export async function theOwner(db: Db): Promise<Member | undefined> {
  return (await selectMembers(db, eq(members.owner, true)))[0];
}

export async function passwordHashOf(db: Db, id: string): Promise<string | null> {
  return only(await db.select({ hash: members.passwordHash }).from(members).where(eq(members.id, id))).hash;
}

export async function insertMember(db: Db, row: MemberRow): Promise<string> {
  return only(await db.insert(members).values(row).returning({ id: members.id })).id;
}

export async function updateMember(db: Db, id: string, changes: Partial<MemberRow>): Promise<void> {
  await db.update(members).set(changes).where(eq(members.id, id));
}

export async function deleteMember(db: Db, id: string): Promise<void> {
  await db.delete(members).where(eq(members.id, id));
}

/** Puts the member in exactly these groups, creating those that are new. */
export async function setGroups(db: Db, memberId: string, names: readonly string[]): Promise<void> {
  await db.delete(memberships).where(eq(memberships.memberId, memberId));
  for (const group of new Set(names)) {
    await ensureGroup(db, group);
    await db.insert(memberships).values({ memberId, group });
  }
}

export async function ensureGroup(db: Db, name: string): Promise<void> {
  await db.insert(groups).values({ name }).onConflictDoNothing();
}

export function allGroups(db: Db): Promise<{ name: string; members: string[] }[]> {
  return db
    .select({
      name: groups.name,
      members: sql<string[]>`array_remove(array_agg(${members.email} order by ${members.email}), null)`,
    })
    .from(groups)
    .leftJoin(memberships, eq(memberships.group, groups.name))
    .leftJoin(members, eq(members.id, memberships.memberId))
    .groupBy(groups.name)
    .orderBy(groups.name);
}

export async function deleteGroup(db: Db, name: string): Promise<boolean> {
  return (await db.delete(groups).where(eq(groups.name, name)).returning()).length > 0;
}
