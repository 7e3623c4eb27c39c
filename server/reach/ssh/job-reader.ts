import type { Access } from '../../core/access.js';
import { notesOf } from '../../core/audit.js';
import { whileHolding } from '../../core/budget.js';
import type { Call } from '../../core/call.js';
import { ReacherError } from '../../core/errors.js';
import { type Job, type JobState, type JobStore, KEPT_BYTES, STREAMS, type Stream } from '../../core/job.js';
import type { JobPlan, Run } from '../../core/ports/ssh.js';
import type { Accounts } from './accounts.js';
import { printed, printedInTurn } from './capture.js';
import type { JobKeeper } from './job-keeper.js';

const POLL_MS = 250;
/** A stop is waited for however short `wait` is: its replica must notice, and the kill has its own grace. */
const MIN_STOP_WAIT_MS = 20_000;
const ANSWER_MARGIN_MS = 2_000;

/** Names the job's host in the record of a call that reads or stops it. */
export async function noteJob(store: JobStore, call: Call, { job: id, stop }: JobPlan): Promise<void> {
  const job = await store.find(id, call.access.member.id);
  if (job) notesOf(call).about = { target: job.hostname, summary: `${stop ? 'Stop' : 'Read'} ${id}`, job: id };
}

/** Follows a job through the store, so any replica can. The one that holds the job only answers sooner. */
export async function followJob(
  { store, accounts, keeper }: { store: JobStore; accounts: Accounts; keeper: JobKeeper },
  call: Call,
  { id, wait, stop }: { id: string; wait: number; stop: boolean },
): Promise<Run> {
  async function read(): Promise<JobState> {
    const job = await store.find(id, call.access.member.id);
    if (job) return job;
    throw new ReacherError('not_found', `You have no job ${id}`, { hint: 'A job is kept for 24 hours after it ends.' });
  }

  let job = await read();
  const { hostname, user, command, shell } = job;
  // A member may always stop their own command, but reads its output only while the host and login are open to them.
  if (stop) await store.requestStop(id).then(() => keeper.stop(id));
  const isOpen = await accounts.isOpen(job, call.access).catch((error: unknown) => !stop && Promise.reject(error));
  if (!isOpen && !stop) throw closedTo(job);

  const waitMs = Math.max(wait * 1000, stop ? MIN_STOP_WAIT_MS : 0);
  const until = Math.min(Date.now() + waitMs, call.deadline - ANSWER_MARGIN_MS);
  while (!job.ending && Date.now() < until && !call.signal.aborted) {
    await keeper.pause(id, POLL_MS);
    job = await read();
  }
  const output = await whileHolding(call.memory, STREAMS.length * KEPT_BYTES, async () => {
    // Output is taken only once, so it stays for a caller who is there to get it.
    call.signal.throwIfAborted();
    return printedInTurn(isOpen ? await store.take(job) : []);
  });
  // How the command ended is on the record of the call that started it.
  const unconfirmed = stop && (!job.ending || job.ending.status === 'lost' || job.ending.unconfirmed === true);
  notesOf(call).own = {
    outcome: unconfirmed ? 'unknown' : 'ok',
    detail: { started_in: job.callId, unconfirmed: unconfirmed || undefined },
  };
  return {
    hostname,
    user,
    command,
    shell,
    job: id,
    ending: job.ending,
    away: job.away,
    ...output,
  };
}

export async function watchJob(
  { store, accounts, redact }: { store: JobStore; accounts: Accounts; redact(text: string, access: Access): string },
  job: Job,
  access: Access,
): Promise<Record<Stream, string>> {
  if (!(await accounts.isOpen(job, access))) throw closedTo(job);
  const { stdout, stderr } = printed(await store.lasting(job));
  return { stdout: redact(stdout, access), stderr: redact(stderr, access) };
}

function closedTo({ hostname, user }: Job): ReacherError {
  const reason = `No rule opens ${hostname} to you as ${user} any more`;
  return new ReacherError('denied', `Blocked: ${reason}`, {
    hint: 'You can still stop the job.',
    fields: { blocked: true, reason, matched_rule: null },
  });
}
