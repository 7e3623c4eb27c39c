import { randomUUID } from 'node:crypto';
import { and, desc, eq, gt, inArray, isNotNull, isNull, or, type SQL, sql } from 'drizzle-orm';
import type { AuditLog } from '../core/audit.js';
import { type Job, type JobState, type JobStore, reachedBy, SILENT_MS } from '../core/job.js';
import { MAX_LISTED } from '../core/listing.js';
import type { Vault } from '../core/services.js';
import { abandonOpenCall, saveOpenCall, settleOpenCalls } from './audit/open-calls.js';
import type { Db } from './engine/db.js';
import { insertOutput, lastingOutput, takeOutput, trimOutput } from './job-output.js';
import { pauseStopsJobs } from './pause.js';
import { jobs } from './schema/machines.js';
import { members } from './schema/team.js';

const MAX_ENDED_PER_MEMBER = 500;

/** All of these times are the database's, so clocks need not agree. */
const isSilentFor = (ms: number): SQL => sql`${jobs.seenAt} < now() - ${ms} * interval '1 millisecond'`;
const isOrphan = sql`${jobs.ending} is null and case when ${jobs.sealedSpool} is null
  then ${isSilentFor(SILENT_MS.fragile)} else ${jobs.holder} is null or ${isSilentFor(SILENT_MS.spooled)} end`;
const seenNow = { seenAt: sql`now()`, expiresAt: sql`now() + interval '24 hours'` };

export interface StoredJob extends JobState {
  stopRequested: boolean;
  startedAt: Date;
  seenAt: Date;
}

const commandBinding = ({ id, memberId }: Pick<Job, 'id' | 'memberId'>): string[] => ['job', id, memberId];
const spoolBinding = (job: Pick<Job, 'id' | 'memberId'>): string[] => [...commandBinding(job), 'spool'];

export function findJobs(
  db: Db,
  vault: Vault,
  { id, memberId }: { id?: string; memberId?: string },
): Promise<StoredJob[]> {
  const wanted = [id === undefined ? undefined : eq(jobs.id, id), memberId ? eq(jobs.memberId, memberId) : undefined];
  return selectJobs(db, vault, and(...wanted));
}

/** Those without an ending first, then the newest. */
async function selectJobs(db: Db, vault: Vault, wanted: SQL | undefined): Promise<StoredJob[]> {
  const rows = await db
    .select({ job: jobs, member: members.email })
    .from(jobs)
    .innerJoin(members, eq(members.id, jobs.memberId))
    .where(and(wanted, gt(jobs.expiresAt, sql`now()`)))
    .orderBy(desc(isNull(jobs.ending)), desc(jobs.startedAt))
    .limit(MAX_LISTED);
  return rows.map(({ job: { sealedCommand, sealedSpool, ending, ...job }, member }) => ({
    ...job,
    member,
    command: vault.open(sealedCommand, commandBinding(job)).toString(),
    spool: sealedSpool ? JSON.parse(vault.open(sealedSpool, spoolBinding(job)).toString()) : undefined,
    ending: ending ?? undefined,
  }));
}

export async function requestStop(db: Db, id: string): Promise<void> {
  await db.update(jobs).set({ stopRequested: true }).where(eq(jobs.id, id));
}

export function createJobStore(db: Db, vault: Vault, audit: AuditLog): JobStore {
  const holder = randomUUID();
  const heldHere = (id: string): SQL | undefined => and(eq(jobs.id, id), eq(jobs.holder, holder));
  const exists = async (id: string): Promise<boolean> => (await db.$count(jobs, eq(jobs.id, id))) > 0;

  return {
    async create(job, given) {
      const collected = reachedBy(given);
      const { id, memberId, callId, hostname, user, shell, command } = job;
      const sealedCommand = vault.seal(command, commandBinding(job));
      const sealedSpool = job.spool && vault.seal(JSON.stringify(job.spool), spoolBinding(job));
      const oldest = db
        .select({ id: jobs.id })
        .from(jobs)
        .where(and(eq(jobs.memberId, memberId), isNotNull(jobs.ending)))
        .orderBy(desc(jobs.seenAt))
        .offset(MAX_ENDED_PER_MEMBER);
      await db.delete(jobs).where(inArray(jobs.id, oldest));
      await db
        .insert(jobs)
        .values({
          id,
          memberId,
          callId,
          hostname,
          user,
          shell,
          sealedCommand,
          sealedSpool,
          collected,
          holder,
          stopRequested: pauseStopsJobs,
          ...seenNow,
        })
        .onConflictDoUpdate({ target: jobs.id, set: { collected, ...seenNow }, setWhere: heldHere(id) });
      await insertOutput(db, vault, job, given, true);
    },
    async discard(id) {
      await db.delete(jobs).where(heldHere(id));
      return !(await exists(id));
    },
    async beat(id, { away }) {
      const [row] = await db
        .update(jobs)
        .set({ ...seenNow, away })
        .from(members)
        .where(and(heldHere(id), eq(members.id, jobs.memberId)))
        .returning({ stopRequested: jobs.stopRequested, disabledAt: members.disabledAt });
      if (!row) return (await exists(id)) ? 'taken' : 'removed';
      return row.stopRequested || row.disabledAt ? 'stop' : 'run';
    },
    async handOver(id) {
      await db.update(jobs).set({ holder: null }).where(heldHere(id));
    },
    orphans: () => selectJobs(db, vault, isOrphan),
    async claim(id) {
      const [row] = await db
        .update(jobs)
        .set({ holder, ...seenNow })
        .where(and(eq(jobs.id, id), isOrphan))
        .returning({ collected: jobs.collected, callId: jobs.callId });
      if (row) await abandonOpenCall(db, row.callId);
      return row && { stdout: 0, stderr: 0, ...row.collected };
    },
    async append(job, pieces) {
      const collected = sql`${jobs.collected} || ${JSON.stringify(reachedBy(pieces))}::text::jsonb`;
      await db.transaction(async (tx) => {
        // Pieces that were stored by an attempt that seemed to fail may have been read since, and must not come back.
        const isNew = sql`${jobs.collected} <> ${collected}`;
        const moved = await tx
          .update(jobs)
          .set({ collected })
          .where(and(heldHere(job.id), isNew))
          .returning({ id: jobs.id });
        if (moved.length > 0) await insertOutput(tx, vault, job, pieces, false);
      });
      await trimOutput(db, job, [...new Set(pieces.map(({ stream }) => stream))]);
    },
    async end({ id }, ending) {
      const ended = await db
        .update(jobs)
        .set({ ending, ...seenNow })
        .where(or(heldHere(id), and(eq(jobs.id, id), isOrphan)))
        .returning({ id: jobs.id });
      await settleOpenCalls(db, audit);
      return ended.length > 0 || !(await exists(id));
    },
    noteHosts: (callId, hosts, answered) => saveOpenCall(db, callId, hosts, answered),
    settle: () => settleOpenCalls(db, audit),
    find: async (id, memberId) => (await findJobs(db, vault, { id, memberId }))[0],
    requestStop: (id) => requestStop(db, id),
    take: (job) => takeOutput(db, vault, job),
    lasting: (job) => lastingOutput(db, vault, job),
  };
}
