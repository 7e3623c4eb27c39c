import { z } from 'zod';
import { ReacherError } from '../../core/errors.js';
import { line } from '../../core/input.js';
import { endingSchema } from '../../core/job.js';
import { type Actor, emailSchema } from '../../core/member.js';
import { readAccess } from '../../store/access.js';
import { findJobs, requestStop, type StoredJob } from '../../store/jobs.js';
import { change, query } from '../operation.js';
import { notFound, scopeOf, selfOf } from '../subject.js';

const jobSchema = z.object({
  id: z.string(),
  member: z.string(),
  host: z.string(),
  login: z.string(),
  /** Only for its own member. The audit log has it for admins, redacted, under `callId`. */
  command: z.string().nullable(),
  callId: z.string(),
  status: z.enum(['running', 'stopping', ...endingSchema.shape.status.options]),
  exitCode: z.number().nullable(),
  /** After a stop or a timeout: the host did not confirm that the processes are gone. */
  unconfirmed: z.boolean(),
  startedAt: z.date(),
  endedAt: z.date().nullable(),
});

function shown(job: StoredJob, actor: Actor): z.infer<typeof jobSchema> {
  const { id, member, callId, startedAt, ending } = job;
  return {
    id,
    member,
    host: job.hostname,
    login: job.user,
    command: actor.member?.id === job.memberId ? job.command : null,
    callId,
    status: ending?.status ?? (job.stopRequested ? 'stopping' : 'running'),
    exitCode: ending?.exitCode ?? null,
    unconfirmed: ending?.unconfirmed === true,
    startedAt,
    endedAt: ending ? job.seenAt : null,
  };
}

export const listJobs = query({
  name: 'job.list',
  summary: 'List the commands that outlasted their call, running ones first',
  route: 'GET /jobs',
  who: 'member',
  input: z.object({ member: emailSchema.optional() }),
  output: z.array(jobSchema),
  async read(context, { member }) {
    const scope = await scopeOf(context, member);
    return (await findJobs(context.db, context.vault, { memberId: scope?.id })).map((it) => shown(it, context.actor));
  },
});

export const watchJob = query({
  name: 'job.output',
  summary: 'Show the start and the latest output of a job of your own. Your client still gets all that it has not read',
  route: 'GET /jobs/:id/output',
  who: 'member',
  input: z.object({ id: line(100) }),
  output: jobSchema.extend({ stdout: z.string(), stderr: z.string() }),
  async read(context, { id }) {
    const { db, vault, environment, reach, actor } = context;
    const { id: memberId } = await selfOf(context);
    const [[job], access] = [await findJobs(db, vault, { id, memberId }), await readAccess(db, environment, memberId)];
    if (!job || !access) throw notFound(`job ${id}`, 'job');
    return { ...shown(job, actor), ...(await reach.ssh.watch(job, access)) };
  },
});

export const stopJob = change({
  name: 'job.stop',
  summary: 'Have a job killed; the replica that holds it does so within seconds',
  route: 'POST /jobs/:id/stop',
  who: 'member',
  input: z.object({ id: line(100) }),
  output: jobSchema,
  async change(context, { id }) {
    const scope = await scopeOf(context, undefined);
    const [job] = await findJobs(context.db, context.vault, { id, memberId: scope?.id });
    if (!job) throw notFound(`job ${id}`, 'job');
    if (job.ending?.status === 'lost') {
      throw new ReacherError('conflict', `Reacher has lost its connection to ${id}, and cannot stop it`, {
        hint: `If it still runs, end it on ${job.hostname}.`,
      });
    }
    await requestStop(context.db, id);
    const result = shown({ ...job, stopRequested: true }, context.actor);
    return { result, target: job.hostname, detail: { job: id, member: job.member } };
  },
});
