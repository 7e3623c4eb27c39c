import { setImmediate } from 'node:timers/promises';
import { and, desc, eq, gt, like, type SQL, sql } from 'drizzle-orm';
import type { Db } from './engine/db.js';
import { keptResults } from './schema/kept-results.js';

const MAX_KEPT = 200;
export const QUOTA_BYTES = 512 * 1024 * 1024;
const CHUNKS_PER_DELETE = 32;

export interface KeptKey {
  member: string;
  id: string;
}

export interface KeptRow {
  id: string;
  sealed: Uint8Array;
  expiresAt: Date;
}

const ROW = { id: keptResults.id, sealed: keptResults.sealed, expiresAt: keptResults.expiresAt };

function readableBy(member: string): SQL | undefined {
  const { memberId, expiresAt, sealed } = keptResults;
  return and(eq(memberId, member), gt(expiresAt, sql`now()`), sql`octet_length(${sealed}) > 0`);
}

/** Starts the hour. False if the id is taken. */
export async function startKept(db: Db, { member, id }: KeptKey, sealed: Uint8Array): Promise<boolean> {
  const rows = await db
    .insert(keptResults)
    .values({ id, memberId: member, sealed, expiresAt: sql`now() + interval '1 hour'` })
    .onConflictDoNothing()
    .returning({ id: keptResults.id });
  return rows.length > 0;
}

/** False if what it belongs to has been dropped meanwhile. It does not wait for the disk: `finishKept` does, for all. */
export async function addChunk(db: Db, id: string, position: number, sealed: Uint8Array): Promise<boolean> {
  const { rows } = await db.execute(sql`
    with kept as (
      select id, expires_at, set_config('synchronous_commit', 'off', true) from kept_results
      where id = ${id} and expires_at > now() for key share
    )
    insert into kept_chunks (kept_id, position, sealed, expires_at)
    select id, ${position}, ${sealed}, expires_at from kept returning 1`);
  return rows.length > 0;
}

/** Records how much has been stored so far, for the quota. */
export async function countChunkBytes(db: Db, id: string, bytes: number): Promise<void> {
  await db.execute(sql`
    update kept_results set chunk_bytes = greatest(chunk_bytes, ${bytes}) where id = ${id}
    returning set_config('synchronous_commit', 'off', true)`);
}

/** False if it has been dropped meanwhile. */
export async function finishKept(db: Db, id: string, sealed: Uint8Array): Promise<boolean> {
  const alive = and(eq(keptResults.id, id), gt(keptResults.expiresAt, sql`now()`));
  return (await db.update(keptResults).set({ sealed }).where(alive).returning({ id: keptResults.id })).length > 0;
}

export async function findKept(db: Db, { member, id }: KeptKey): Promise<KeptRow | undefined> {
  const [row] = await db
    .select(ROW)
    .from(keptResults)
    .where(and(eq(keptResults.id, id), readableBy(member)));
  return row;
}

export function listKept(db: Db, member: string, prefix: string): Promise<KeptRow[]> {
  return db
    .select(ROW)
    .from(keptResults)
    .where(and(like(keptResults.id, `${prefix}%`), readableBy(member)))
    .orderBy(desc(keptResults.expiresAt));
}

export async function findChunk(db: Db, id: string, position: number): Promise<Uint8Array | undefined> {
  const select = sql`select sealed from kept_chunks where kept_id = ${id} and position = ${position}`;
  if (db.selectBytes) return db.selectBytes(select);
  return (await db.execute<{ sealed: Uint8Array }>(select)).rows[0]?.sealed;
}

/** In small steps, because the embedded store holds the event loop for as long as a statement runs. */
export async function dropKept(db: Db, { member, id }: KeptKey): Promise<void> {
  const own = and(eq(keptResults.id, id), eq(keptResults.memberId, member));
  const ended = await db
    .update(keptResults)
    .set({ expiresAt: new Date(0) })
    .where(own)
    .returning({ id: keptResults.id });
  for (let more = ended.length > 0; more; await setImmediate()) {
    const { rows } = await db.execute(sql`delete from kept_chunks where kept_id = ${id} and position in (
      select position from kept_chunks where kept_id = ${id} limit ${CHUNKS_PER_DELETE}) returning 1`);
    more = rows.length === CHUNKS_PER_DELETE;
  }
  await db.delete(keptResults).where(own);
}

/** Drops the member's oldest files and results beyond their quota. */
export async function enforceQuota(db: Db, member: string): Promise<void> {
  const { rows } = await db.execute<{ id: string }>(sql`
    select id from (
      select id, count(*) over newer as kept, sum(octet_length(sealed) + chunk_bytes) over newer as bytes
      from kept_results where member_id = ${member} and expires_at > now()
      window newer as (order by expires_at desc, id)
    ) ranked where kept > ${MAX_KEPT} or bytes > ${QUOTA_BYTES}`);
  for (const { id } of rows) await dropKept(db, { member, id });
}

/** Ends all of a member's files and results at once. The sweeper deletes them. */
export async function expireKeptOf(db: Db, member: string): Promise<void> {
  await db
    .update(keptResults)
    .set({ expiresAt: new Date(0) })
    .where(eq(keptResults.memberId, member));
}
