import { and, desc, eq, gt, inArray, isNotNull, isNull, type SQL, sql } from 'drizzle-orm';
import type { AuditLog } from '../core/audit.js';
import { type Ending, type Job, type JobStore, KEPT_BYTES, LOST, type Piece, STREAMS } from '../core/job.js';
import type { Vault } from '../core/services.js';
import type { Db } from './engine/db.js';
import { jobOutput, jobs } from './schema/machines.js';
import { members } from './schema/team.js';

const MAX_LISTED = 500;
const MAX_ENDED_PER_MEMBER = 500;

/** A replica reports every second. All of these times are the database's, so clocks need not agree. */
const isSilent = sql<boolean>`${jobs.seenAt} < now() - interval '15 seconds'`;
const seenNow = { seenAt: sql`now()`, expiresAt: sql`now() + interval '24 hours'` };

export interface StoredJob extends Job {
  ending?: Ending;
  stopRequested: boolean;
  startedAt: Date;
  seenAt: Date;
}

const commandBinding = ({ id, memberId }: Pick<Job, 'id' | 'memberId'>): string[] => ['job', id, memberId];
const pieceBinding = (job: Job, { stream, at }: Omit<Piece, 'bytes'>): string[] => [
  ...commandBinding(job),
  stream,
  String(at),
];

/** Those without an ending first, then the newest. */
export async function findJobs(
  db: Db,
  vault: Vault,
  { id, memberId }: { id?: string; memberId?: string },
): Promise<StoredJob[]> {
  const wanted = [id === undefined ? undefined : eq(jobs.id, id), memberId ? eq(jobs.memberId, memberId) : undefined];
  const rows = await db
    .select({ job: jobs, member: members.email, silent: isSilent })
    .from(jobs)
    .innerJoin(members, eq(members.id, jobs.memberId))
    .where(and(...wanted, gt(jobs.expiresAt, sql`now()`)))
    .orderBy(desc(isNull(jobs.ending)), desc(jobs.startedAt))
    .limit(MAX_LISTED);
  return rows.map(({ job: { sealedCommand, ending, ...job }, member, silent }) => ({
    ...job,
    member,
    command: vault.open(sealedCommand, commandBinding(job)).toString(),
    ending: ending ?? (silent ? LOST : undefined),
  }));
}

export async function requestStop(db: Db, id: string): Promise<void> {
  await db.update(jobs).set({ stopRequested: true }).where(eq(jobs.id, id));
}

export function createJobStore(db: Db, vault: Vault, audit: AuditLog): JobStore {
  return {
    async create(job) {
      const { id, memberId, callId, hostname, user, shell, command } = job;
      const sealedCommand = vault.seal(command, commandBinding(job));
      const oldest = db
        .select({ id: jobs.id })
        .from(jobs)
        .where(and(eq(jobs.memberId, memberId), isNotNull(jobs.ending)))
        .orderBy(desc(jobs.seenAt))
        .offset(MAX_ENDED_PER_MEMBER);
      await db.delete(jobs).where(inArray(jobs.id, oldest));
      await db.insert(jobs).values({ id, memberId, callId, hostname, user, shell, sealedCommand, ...seenNow });
    },
    async beat(id) {
      const [row] = await db
        .update(jobs)
        .set(seenNow)
        .from(members)
        .where(and(eq(jobs.id, id), eq(members.id, jobs.memberId)))
        .returning({ stopRequested: jobs.stopRequested, disabledAt: members.disabledAt });
      if (!row) return 'removed';
      return row.stopRequested || row.disabledAt ? 'stop' : 'run';
    },
    async append(job, pieces) {
      const rows = pieces.map(({ bytes, ...place }) => ({
        ...place,
        jobId: job.id,
        size: bytes.length,
        sealed: vault.seal(bytes, pieceBinding(job, place)),
      }));
      await db.insert(jobOutput).values(rows).onConflictDoNothing();
      for (const stream of STREAMS.filter((it) => pieces.some((piece) => piece.stream === it))) {
        await db.delete(jobOutput).where(middleOf(job.id, stream));
      }
    },
    async end({ id, member, hostname, callId }, ending) {
      await db
        .update(jobs)
        .set({ ending, ...seenNow })
        .where(eq(jobs.id, id));
      await audit.append({
        kind: 'call',
        action: 'job.end',
        member,
        target: hostname,
        outcome: ending.exitCode === 0 ? 'ok' : 'failed',
        detail: { job: id, call: callId, ...ending },
      });
    },
    find: async (id, memberId) => (await findJobs(db, vault, { id, memberId }))[0],
    requestStop: (id) => requestStop(db, id),
    async take(job) {
      const rows = await db.delete(jobOutput).where(eq(jobOutput.jobId, job.id)).returning();
      return rows
        .sort((a, b) => a.at - b.at)
        .map(({ stream, at, sealed }) => ({
          stream,
          at,
          bytes: vault.open(sealed, pieceBinding(job, { stream, at })),
        }));
    },
  };
}

/** The unread pieces that lie wholly between the head and the tail that are kept. */
function middleOf(jobId: string, stream: Piece['stream']): SQL | undefined {
  const { at, size } = jobOutput;
  const ofStream = and(eq(jobOutput.jobId, jobId), eq(jobOutput.stream, stream));
  return and(
    ofStream,
    sql`${at} >= (select min(${at}) from ${jobOutput} where ${ofStream}) + ${KEPT_BYTES / 2}`,
    sql`${at} + ${size} <= (select max(${at} + ${size}) from ${jobOutput} where ${ofStream}) - ${KEPT_BYTES / 2}`,
  );
}
