import { and, eq, not, type SQL, sql } from 'drizzle-orm';
import { endOf, type Job, KEPT_BYTES, type Piece, STREAMS, type Stream } from '../core/job.js';
import type { Vault } from '../core/services.js';
import type { Db } from './engine/db.js';
import { jobOutput } from './schema/machines.js';

/** Of each end of a stream, this much stays after it was read: for the console, and for a transcript. */
const LASTING_BYTES = 64 * 1024;

type Row = typeof jobOutput.$inferSelect;
const { at, size, read } = jobOutput;

const bindingOf = (job: Job, piece: Omit<Piece, 'bytes'>): string[] => [
  'job',
  job.id,
  job.memberId,
  piece.stream,
  String(piece.at),
];
const ofStream = (job: Job, stream: Stream): SQL =>
  sql`${jobOutput.jobId} = ${job.id} and ${jobOutput.stream} = ${stream}`;
const endOfStream = (job: Job, stream: Stream): SQL =>
  sql`(select max(${at} + ${size}) from ${jobOutput} where ${ofStream(job, stream)})`;
const isLasting = (job: Job, stream: Stream): SQL =>
  sql`(${at} < ${LASTING_BYTES} or ${at} + ${size} > ${endOfStream(job, stream)} - ${LASTING_BYTES})`;

function opened(vault: Vault, job: Job, rows: Row[]): Piece[] {
  return rows
    .sort((a, b) => a.at - b.at)
    .map((row) => ({ stream: row.stream, at: row.at, bytes: vault.open(row.sealed, bindingOf(job, row)) }));
}

/** Of pieces that have been `given` to the member already, only the lasting ones are stored. */
export async function insertOutput(
  db: Db,
  vault: Vault,
  job: Job,
  pieces: readonly Piece[],
  given: boolean,
): Promise<void> {
  const lasts = (piece: Piece): boolean =>
    piece.at < LASTING_BYTES ||
    endOf(piece) > endOf(pieces.findLast(({ stream }) => stream === piece.stream)) - LASTING_BYTES;
  const rows = pieces
    .filter((piece) => !given || lasts(piece))
    .map(({ bytes, ...place }) => ({
      ...place,
      jobId: job.id,
      size: bytes.length,
      read: given,
      sealed: vault.seal(bytes, bindingOf(job, place)),
    }));
  if (rows.length > 0) await db.insert(jobOutput).values(rows).onConflictDoNothing();
}

/** Removes what was read and does not last, and what lies wholly between the head and the tail of the unread. */
export async function trimOutput(db: Db, job: Job, streams: readonly Stream[]): Promise<void> {
  for (const stream of streams) {
    const unreadFrom = sql`(select min(${at}) from ${jobOutput} where ${ofStream(job, stream)} and not ${read})`;
    const isMiddle = sql`${at} >= ${unreadFrom} + ${KEPT_BYTES / 2}
      and ${at} + ${size} <= ${endOfStream(job, stream)} - ${KEPT_BYTES / 2}`;
    await db
      .delete(jobOutput)
      .where(
        and(ofStream(job, stream), sql`case when ${read} then not ${isLasting(job, stream)} else ${isMiddle} end`),
      );
  }
}

export async function takeOutput(db: Db, vault: Vault, job: Job): Promise<Piece[]> {
  const rows = await db
    .update(jobOutput)
    .set({ read: true })
    .where(and(eq(jobOutput.jobId, job.id), not(read)))
    .returning();
  // The caller must get what is now marked as read, whatever becomes of the tidying.
  await trimOutput(db, job, [...new Set(rows.map(({ stream }) => stream))]).catch(() => {});
  return opened(vault, job, rows);
}

export async function lastingOutput(db: Db, vault: Vault, job: Job): Promise<Piece[]> {
  const wanted = STREAMS.map((stream) => sql`(${ofStream(job, stream)} and ${isLasting(job, stream)})`);
  return opened(vault, job, await db.select().from(jobOutput).where(sql.join(wanted, sql` or `)));
}
