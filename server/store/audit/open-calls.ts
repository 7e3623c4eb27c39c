import { and, eq, inArray, sql } from 'drizzle-orm';
import { type AuditLog, detailOfHosts, type HostEnd, outcomeOfHosts } from '../../core/audit.js';
import { CALL_DEADLINE_MS } from '../../core/call.js';
import { hostEndOf } from '../../core/job.js';
import type { Db } from '../engine/db.js';
import { audit, openCalls } from '../schema/audit.js';
import { jobs } from '../schema/machines.js';

// A call that leaves a job is open: its outcome's row is written only when its last job has ended, by any replica.

/** Lists a call as open. Until it has `answered`, more of its hosts may still start or end. */
export async function saveOpenCall(
  db: Db,
  callId: string,
  hosts: readonly HostEnd[],
  answered: boolean,
): Promise<void> {
  const row = {
    hosts: [...hosts],
    busyUntil: sql`now() + ${answered ? 0 : 2 * CALL_DEADLINE_MS} * interval '1 millisecond'`,
  };
  await db
    .insert(openCalls)
    .values({ callId, ...row })
    .onConflictDoUpdate({ target: openCalls.callId, set: row });
}

/** The process that served the call is gone, so its answer is not waited for. */
export async function abandonOpenCall(db: Db, callId: string): Promise<void> {
  await db.update(openCalls).set({ busyUntil: sql`now()` }).where(eq(openCalls.callId, callId));
}

/** How each host of these open calls stands now, and when the last of them ended. */
export async function hostsOfOpenCalls(
  db: Db,
  callIds: string[],
): Promise<Map<string, { hosts: HostEnd[]; at?: Date }>> {
  const open = callIds.length > 0 ? await db.select().from(openCalls).where(inArray(openCalls.callId, callIds)) : [];
  if (open.length === 0) return new Map();
  const { id, callId, hostname, user, ending, seenAt } = jobs;
  const ids = open.map((call) => call.callId);
  const all = await db.select({ id, callId, hostname, user, ending, seenAt }).from(jobs).where(inArray(callId, ids));
  return new Map(
    open.map((call) => {
      const own = all.filter((job) => job.callId === call.callId);
      const hosts = call.hosts.map((end): HostEnd => {
        const job = own.find(({ hostname, user }) => hostname === end.host && user === end.login);
        if (job && (end.outcome === 'running' || end.outcome === 'unknown')) {
          return hostEndOf({ ...job, job: job.id, ending: job.ending ?? undefined });
        }
        // A job's row goes with its member.
        return end.outcome === 'running' ? { ...end, outcome: 'unknown' } : end;
      });
      const times = own.map((job) => job.seenAt.getTime());
      return [call.callId, { hosts, at: times.length > 0 ? new Date(Math.max(...times)) : undefined }];
    }),
  );
}

/** Writes the outcome of each open call that has no running job left. Taking one keeps other replicas off it. */
export async function settleOpenCalls(db: Db, log: AuditLog): Promise<void> {
  const taken = await db
    .update(openCalls)
    .set({ busyUntil: sql`now() + interval '1 minute'` })
    .where(
      sql`${openCalls.busyUntil} <= now() and not exists (
        select from ${jobs} where ${jobs.ending} is null and ${jobs.callId}::text = ${openCalls.callId})`,
    )
    .returning({ callId: openCalls.callId });
  const calls = await hostsOfOpenCalls(
    db,
    taken.map(({ callId }) => callId),
  );
  for (const [callId, { hosts, at }] of calls) {
    const rows = await db
      .select({ kind: audit.kind, at: audit.at, action: audit.action, member: audit.member })
      .from(audit)
      .where(and(eq(audit.callId, callId), inArray(audit.kind, ['call', 'outcome'])));
    const [call] = rows;
    const outcome = outcomeOfHosts(hosts);
    if (call && outcome !== 'running' && rows.every(({ kind }) => kind === 'call')) {
      const durationMs = at && Math.min(Math.max(at.getTime() - call.at.getTime(), 0), 2 ** 31 - 1);
      const detail = detailOfHosts(hosts);
      await log.append({
        ...call,
        member: call.member ?? undefined,
        kind: 'outcome',
        callId,
        outcome,
        durationMs,
        detail,
      });
    }
    await db.delete(openCalls).where(eq(openCalls.callId, callId));
  }
}
