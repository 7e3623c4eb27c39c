import { randomBytes } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { type HostEnd, notesOf } from '../../core/audit.js';
import { type Allowance, bytesHeldBy } from '../../core/budget.js';
import type { Call } from '../../core/call.js';
import { loggable, ReacherError } from '../../core/errors.js';
import { hostEndOf, type Invocation, type Job, type JobStore, KEPT_BYTES } from '../../core/job.js';
import type { FailedRun, Run, SshPlan } from '../../core/ports/ssh.js';
import type { Log } from '../../core/services.js';
import { printedInTurn } from './capture.js';
import { commandLine } from './command-line.js';
import type { Execution } from './execution.js';
import type { JobKeeper } from './job-keeper.js';
import type { Start } from './start.js';
import type { Login } from './transport.js';
import { createTurns, waitFor } from './waiting.js';

const HOSTS_AT_ONCE = 16;
/** A call's hosts share this much for each stream. */
const KEPT_BYTES_PER_CALL = 2 * KEPT_BYTES;
const ANSWER_MARGIN_MS = 1_500;
/** How long the host gets to report what a command has printed, once the wait is over. */
const LOOK_MS = 3_000;

export interface Request {
  plan: SshPlan;
  logins: readonly Login[];
  wait: number;
  timeout: number;
}

/** Runs one command on each host, and gives one result for each in their order. */
export type Runner = (call: Call, request: Request) => Promise<(Run | FailedRun)[]>;

interface Dependencies {
  start: Start;
  store: JobStore;
  keeper: JobKeeper;
  output: Allowance;
  log: Log;
}

export function createRunner({ start, store, keeper, output, log }: Dependencies): Runner {
  async function toJob(call: Call, job: Job, execution: Execution): Promise<Omit<Run, keyof Invocation>> {
    // Output that no client is there to receive goes to the store with the rest.
    const pieces = call.signal.aborted ? [] : execution.take();
    try {
      await store.create(job, pieces);
    } catch (err) {
      log.error({ err, call: call.id }, 'a job could not be stored');
      execution.stop();
      void execution.ended.then(() => execution.close('remove'));
      throw new ReacherError('unavailable', 'The command could not be stored as a job, so it is being stopped', {
        hint: 'It has run in part. Check what it did before you run it again.',
      });
    }
    keeper.keep(job, execution);
    return { ...(await printedInTurn(pieces)), job: job.id, fragile: execution.fragile, away: execution.isAway };
  }

  return async (call, { plan, logins, wait, timeout }) => {
    const answerBy = call.deadline - ANSWER_MARGIN_MS;
    const waitUntil = Math.min(Date.now() + wait * 1000, answerBy);
    const keptBytes = Math.min(KEPT_BYTES, KEPT_BYTES_PER_CALL / logins.length);
    const limits = { timeoutMs: timeout * 1000, keeping: { keptBytes, share: () => output(call.access.member.id) } };
    const turns = createTurns(HOSTS_AT_ONCE);
    setMaxListeners(3 * HOSTS_AT_ONCE, call.signal);
    let [answered, heldBytes] = [0, 0];
    const hosts = logins.map(({ machine, login }): HostEnd => ({ host: machine.host, login, outcome: 'unknown' }));
    notesOf(call).hosts = hosts;
    let opening: Promise<void> | undefined;
    const listAsOpen = (): Promise<void> => (opening ??= store.noteHosts(call.id, hosts, false));

    async function waitOut(execution: Execution): Promise<void> {
      const within = (work: Promise<void>, until: number): Promise<void> =>
        waitFor(work, Math.min(until, answerBy) - Date.now(), call.signal);
      // A timeout within the wait is waited for, though the login took some of that time.
      await within(execution.ended, timeout <= wait ? answerBy : waitUntil);
      if (!execution.ending && wait > 0) await within(execution.look(), Date.now() + LOOK_MS);
      if (!execution.ending && execution.isEnding) await within(execution.ended, answerBy);
    }

    async function runOn(login: Login, invocation: Invocation, index: number): Promise<Run> {
      const execution = await start({ login, line: commandLine(plan, login.machine.os), ...limits }, call);
      const { id: memberId, email: member } = call.access.member;
      const id = `job_${randomBytes(8).toString('hex')}`;
      const job: Job = { ...invocation, id, memberId, member, callId: call.id, spool: execution.spool };
      const waiting = waitOut(execution);
      const insuring = keeper.insure(job, execution, waiting, listAsOpen);
      await waiting;
      const { ending, wasAsked } = execution;
      if (!ending) {
        hosts[index] = hostEndOf({ ...invocation, job: id });
        await insuring;
        // If this fails, the same is stored again once all hosts have answered.
        await listAsOpen().catch(() => {});
        return { ...invocation, wasAsked, ...(await toJob(call, job, execution)) };
      }
      // Whoever picks up a job that stays in the store must find its spool, and no later command in it.
      void insuring
        .then((isStored) => !isStored || store.discard(id))
        .catch(() => false)
        .then((isForgotten) => execution.close(isForgotten ? 'reuse' : 'leave'));
      return { ...invocation, ending, wasAsked, ...(await printedInTurn(execution.take())) };
    }

    function noted(run: Run | FailedRun, index: number): Run | FailedRun {
      // What a host printed has left its capture, and is held until every host has answered and the result is shaped.
      if (!('error' in run)) heldBytes += bytesHeldBy(run.stdout) + bytesHeldBy(run.stderr);
      call.memory.holds(heldBytes);
      hosts[index] = 'error' in run ? failedEndOf(run) : hostEndOf(run);
      return run;
    }

    const runs = await Promise.all(
      logins.map(async (login, index) => {
        const invocation = {
          hostname: login.machine.host,
          user: login.login,
          command: plan.command,
          shell: plan.shell,
        };
        const endTurn = await turns(call.id);
        try {
          return noted(await runOn(login, invocation, index), index);
        } catch (error) {
          if (error instanceof ReacherError) return noted({ ...invocation, error }, index);
          // The other hosts' results must still arrive: their commands have run.
          log.error({ err: call.scrub(loggable(error)), call: call.id }, 'a command could not be run');
          return noted(
            { ...invocation, error: new ReacherError('internal', `Internal error in call ${call.id}`) },
            index,
          );
        } finally {
          endTurn();
          if (logins.length > 1) call.progress(`${++answered} of ${logins.length} hosts have answered`);
        }
      }),
    );
    if (hosts.some(({ outcome }) => outcome === 'running')) {
      await store.noteHosts(call.id, hosts, true).catch((err: unknown) => {
        log.error({ err, call: call.id }, "the ends on a call's hosts could not be stored");
      });
    }
    return runs;
  };
}

function failedEndOf({ hostname: host, user: login, error: { code } }: FailedRun): HostEnd {
  return { host, login, outcome: code === 'connection_lost' ? 'unknown' : 'failed', code };
}
