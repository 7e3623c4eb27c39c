import { randomBytes } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import type { Call } from '../../core/call.js';
import { ReacherError } from '../../core/errors.js';
import type { Invocation } from '../../core/job.js';
import { type Job, type JobStore, KEPT_BYTES } from '../../core/job.js';
import type { FailedRun, Run, SshPlan } from '../../core/ports/ssh.js';
import type { Log } from '../../core/services.js';
import { printed } from './capture.js';
import { commandLine } from './command-line.js';
import type { Execution } from './execution.js';
import type { JobKeeper } from './job-keeper.js';
import type { Pool } from './pool.js';
import { start } from './start.js';
import type { Login } from './transport.js';
import { createTurns, waitFor } from './waiting.js';

const HOSTS_AT_ONCE = 16;
/** Of each stream, shared among a call's hosts. */
const KEPT_BYTES_PER_CALL = 2 * KEPT_BYTES;
const ANSWER_MARGIN_MS = 1_500;

export interface Request {
  plan: SshPlan;
  logins: readonly Login[];
  wait: number;
  timeout: number;
}

/** Runs one command on each host, and gives one result for each in their order. */
export type Runner = (call: Call, request: Request) => Promise<(Run | FailedRun)[]>;

interface Dependencies {
  pool: Pool;
  store: JobStore;
  keeper: JobKeeper;
  log: Log;
}

export function createRunner({ pool, store, keeper, log }: Dependencies): Runner {
  async function toJob(call: Call, invocation: Invocation, execution: Execution): Promise<Run> {
    const { id: memberId, email: member } = call.access.member;
    const job: Job = { ...invocation, id: `job_${randomBytes(8).toString('hex')}`, memberId, member, callId: call.id };
    try {
      await store.create(job);
    } catch (err) {
      log.error({ err, call: call.id }, 'a job could not be stored');
      execution.stop();
      throw new ReacherError('unavailable', 'The command could not be stored as a job, so it is being stopped', {
        hint: 'It has run in part. Check what it did before you run it again.',
      });
    }
    // Output that no client is there to receive goes to the store with the rest.
    const output = printed(call.signal.aborted ? [] : execution.take());
    keeper.keep(job, execution);
    return { ...invocation, ...output, job: job.id };
  }

  return async (call, { plan, logins, wait, timeout }) => {
    const answerBy = call.deadline - ANSWER_MARGIN_MS;
    const waitUntil = Math.min(Date.now() + wait * 1000, answerBy);
    const limits = { timeoutMs: timeout * 1000, keptBytes: Math.min(KEPT_BYTES, KEPT_BYTES_PER_CALL / logins.length) };
    const turns = createTurns(HOSTS_AT_ONCE);
    setMaxListeners(3 * HOSTS_AT_ONCE, call.signal);
    let answered = 0;

    async function runOn(login: Login, invocation: Invocation): Promise<Run> {
      const execution = await start(pool, { login, line: commandLine(plan, login.machine.os), ...limits }, call);
      // A timeout within the wait is waited for, though the login took some of that time.
      const until = timeout <= wait ? answerBy : waitUntil;
      await waitFor(execution.ended, until - Date.now(), call.signal);
      if (execution.isEnding && !execution.ending) await waitFor(execution.ended, answerBy - Date.now(), call.signal);
      const { ending } = execution;
      return ending ? { ...invocation, ending, ...printed(execution.take()) } : toJob(call, invocation, execution);
    }

    return Promise.all(
      logins.map(async (login) => {
        const invocation = {
          hostname: login.machine.host,
          user: login.login,
          command: plan.command,
          shell: plan.shell,
        };
        const endTurn = await turns(call.id);
        try {
          return await runOn(login, invocation);
        } catch (error) {
          if (error instanceof ReacherError) return { ...invocation, error };
          // The other hosts' results must still arrive: their commands have run.
          log.error({ err: error, call: call.id }, 'a command could not be run');
          return { ...invocation, error: new ReacherError('internal', `Internal error in call ${call.id}`) };
        } finally {
          endTurn();
          if (logins.length > 1) call.progress(`${++answered} of ${logins.length} hosts have answered`);
        }
      }),
    );
  };
}
