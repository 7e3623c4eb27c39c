import { and, desc, eq, getTableColumns, gt, ne, type SQL, sql } from 'drizzle-orm';
import { MAX_LISTED } from '../core/listing.js';
import { secondsFromNow } from './engine/clock.js';
import { type Db, only } from './engine/db.js';
import { approvals } from './schema/approvals.js';
import { members } from './schema/team.js';

type Row = typeof approvals.$inferSelect;
/** Without the request, which may be megabytes. */
export type Approval = Omit<Row, 'sealedRequest'> & { member: string };

const unexpired = gt(approvals.expiresAt, sql`now()`);

function selectApprovals(db: Db, ...conditions: (SQL | undefined)[]): Promise<Approval[]> {
  const { sealedRequest: _, ...columns } = getTableColumns(approvals);
  return db
    .select({ ...columns, member: members.email })
    .from(approvals)
    .innerJoin(members, eq(members.id, approvals.memberId))
    .where(and(unexpired, ...conditions))
    .orderBy(ne(approvals.status, 'pending'), desc(approvals.createdAt))
    .limit(MAX_LISTED);
}

/** The waiting ones first, and then the newest. */
export function approvalsOf(db: Db, memberId?: string, status?: Row['status']): Promise<Approval[]> {
  return selectApprovals(
    db,
    memberId ? eq(approvals.memberId, memberId) : undefined,
    status && eq(approvals.status, status),
  );
}

export async function approvalById(db: Db, id: string): Promise<Approval | undefined> {
  return (await selectApprovals(db, eq(approvals.id, id)))[0];
}

/** The approval of one exact call, unless it has been used. */
export async function approvalFor(db: Db, memberId: string, fingerprint: string): Promise<Approval | undefined> {
  const ofCall = and(eq(approvals.memberId, memberId), eq(approvals.fingerprint, fingerprint));
  return (await selectApprovals(db, ofCall, ne(approvals.status, 'used')))[0];
}

export async function sealedRequestOf(db: Db, id: string): Promise<Uint8Array> {
  return only(await db.select({ sealed: approvals.sealedRequest }).from(approvals).where(eq(approvals.id, id))).sealed;
}

/** Makes every other transaction on this member's approvals, on any replica, wait until this one ends. */
export async function lockApprovalsOf(tx: Db, memberId: string): Promise<void> {
  await tx.execute(sql`select pg_advisory_xact_lock(hashtext('approvals'), hashtext(${memberId}))`);
}

export async function insertApproval(
  db: Db,
  row: Omit<typeof approvals.$inferInsert, 'expiresAt'>,
  seconds: number,
): Promise<void> {
  await db.insert(approvals).values({ ...row, expiresAt: secondsFromNow(seconds) });
}

export async function updateApproval(
  db: Db,
  id: string,
  changes: Partial<Pick<Row, 'status' | 'decidedBy' | 'asRule' | 'adminApproval' | 'reason'>>,
): Promise<void> {
  await db.update(approvals).set(changes).where(eq(approvals.id, id));
}
