import { and, eq, inArray, isNull, or, type SQL, sql } from 'drizzle-orm';
import type { Member } from '../core/member.js';
import type { Rule } from '../core/rule.js';
import { type Db, only } from './engine/db.js';
import { members, rules } from './schema/team.js';

type RuleRow = Omit<typeof rules.$inferInsert, 'id' | 'createdAt'>;

async function selectRules(db: Db, where?: SQL): Promise<Rule[]> {
  const rows = await db
    .select({ rule: rules, member: members.email })
    .from(rules)
    .leftJoin(members, eq(members.id, rules.memberId))
    .where(where)
    .orderBy(rules.createdAt, rules.id);
  return rows.map(({ rule: { id, effect, group, target, adminApproval }, member }) => ({
    id,
    effect,
    audience: member ? { kind: 'member', member } : group ? { kind: 'group', group } : { kind: 'everyone' },
    target,
    adminApproval,
    source: 'store',
  }));
}

export function allRules(db: Db): Promise<Rule[]> {
  return selectRules(db);
}

export function rulesForEveryone(db: Db): Promise<Rule[]> {
  return selectRules(db, and(isNull(rules.memberId), isNull(rules.group)));
}

/** The rules that name the member or one of their groups. */
export function rulesNaming(db: Db, { id, groups }: Member): Promise<Rule[]> {
  return selectRules(db, or(eq(rules.memberId, id), and(isNull(rules.memberId), inArray(rules.group, groups))));
}

/** Stores a rule, unless the very same one is there already. */
export async function ensureRule(db: Db, row: RuleRow): Promise<Rule> {
  const same = and(
    eq(rules.effect, row.effect),
    row.memberId ? eq(rules.memberId, row.memberId) : isNull(rules.memberId),
    row.group ? eq(rules.group, row.group) : isNull(rules.group),
    eq(rules.target, row.target),
    eq(rules.adminApproval, row.adminApproval),
  );
  const [existing] = await selectRules(db, same);
  if (existing) return existing;
  await db.insert(rules).values(row);
  return only(await selectRules(db, same));
}

export async function deleteRule(db: Db, id: string): Promise<Rule | undefined> {
  const [rule] = await selectRules(db, eq(rules.id, id));
  await db.delete(rules).where(eq(rules.id, id));
  return rule;
}

export async function deleteRulesOnConnection(db: Db, name: string): Promise<void> {
  await db.delete(rules).where(sql`${rules.target}->>'connection' = ${name}`);
}
