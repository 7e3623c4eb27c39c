import { and, eq, gt, inArray, isNull, lte, or, type SQL, sql } from 'drizzle-orm';
import type { Member } from '../core/member.js';
import type { Rule } from '../core/rule.js';
import { type Db, only } from './engine/db.js';
import { members, rules } from './schema/team.js';

type RuleRow = Omit<typeof rules.$inferInsert, 'id' | 'createdAt'>;

/** As with an approval itself, what an admin approved for someone else counts only while they are an admin. */
const approverStands = sql`(not ${rules.answersOnly} or ${rules.madeBy} = ${members.email} or exists (
  select from members maker where maker.email = ${rules.madeBy} and maker.role = 'admin' and maker.disabled_at is null))`;

async function selectRules(db: Db, where?: SQL): Promise<Rule[]> {
  const rows = await db
    .select({ rule: rules, member: members.email })
    .from(rules)
    .leftJoin(members, eq(members.id, rules.memberId))
    .where(and(where, or(isNull(rules.until), gt(rules.until, new Date())), approverStands))
    .orderBy(rules.createdAt, rules.id);
  return rows.map(({ rule: { id, effect, group, target, adminApproval, until, madeBy, answersOnly }, member }) => ({
    id,
    effect,
    audience: member ? { kind: 'member', member } : group ? { kind: 'group', group } : { kind: 'everyone' },
    target,
    adminApproval,
    source: 'store',
    ...(until && { until, madeBy: madeBy ?? undefined, answersOnly }),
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

export function rulesFromApproval(db: Db, approvalId: string): Promise<Rule[]> {
  return selectRules(db, eq(rules.approvalId, approvalId));
}

export async function ruleById(db: Db, id: string): Promise<Rule | undefined> {
  return (await selectRules(db, eq(rules.id, id)))[0];
}

export async function sameRule(db: Db, row: RuleRow): Promise<Rule | undefined> {
  const same = and(
    eq(rules.effect, row.effect),
    row.memberId ? eq(rules.memberId, row.memberId) : isNull(rules.memberId),
    row.group ? eq(rules.group, row.group) : isNull(rules.group),
    eq(rules.target, row.target),
    eq(rules.adminApproval, row.adminApproval),
    row.until ? eq(rules.until, row.until) : isNull(rules.until),
    row.answersOnly && row.approvalId ? eq(rules.approvalId, row.approvalId) : eq(rules.answersOnly, false),
  );
  return (await selectRules(db, same))[0];
}

/** The rule keeps its id and its place. If an approval made it, withdrawing that approval no longer removes it. */
export async function replaceRule(db: Db, id: string, row: RuleRow): Promise<Rule> {
  const { until = null, madeBy = null } = row;
  await db
    .update(rules)
    .set({ ...row, until, madeBy, approvalId: null })
    .where(eq(rules.id, id));
  return only(await selectRules(db, eq(rules.id, id)));
}

export async function insertRule(db: Db, row: RuleRow): Promise<Rule> {
  if (row.until) await db.delete(rules).where(lte(rules.until, new Date()));
  const { id } = only(await db.insert(rules).values(row).returning({ id: rules.id }));
  return only(await selectRules(db, eq(rules.id, id)));
}

export async function deleteRule(db: Db, id: string): Promise<Rule | undefined> {
  const rule = await ruleById(db, id);
  await db.delete(rules).where(eq(rules.id, id));
  return rule;
}

export async function deleteRulesOnConnection(db: Db, name: string): Promise<void> {
  await db.delete(rules).where(sql`${rules.target}->>'connection' = ${name}`);
}
