import type { Access } from '../../core/access.js';
import type { Allowance } from '../../core/budget.js';
import { ReacherError } from '../../core/errors.js';
import { type Job, type JobStore, KEPT_BYTES, LOST, SILENT_MS } from '../../core/job.js';
import type { Log } from '../../core/services.js';
import type { JobKeeper } from './job-keeper.js';
import type { Machines } from './machines.js';
import type { KeysOf } from './member-keys.js';
import { followSpool } from './spool/execution.js';
import type { Connect, Transport } from './transport.js';

const ROUND_MS = 3_000;

/** The access of a job's member, without its rules. A disabled member has one too: their job must still be stopped. */
export type OwnerOf = (job: Job) => Promise<Access | undefined>;

interface Dependencies {
  store: JobStore;
  keeper: JobKeeper;
  machines: Machines;
  ownerOf: OwnerOf;
  keysOf: KeysOf;
  logInAgain: Connect;
  output: Allowance;
  log: Log;
}

/** Picks up the jobs that no replica holds any more, and records those that cannot be picked up as lost. */
export function startAdoption({ store, keeper, machines, ownerOf, keysOf, logInAgain, output, log }: Dependencies): {
  close(): Promise<void>;
} {
  let round: Promise<void> | undefined;
  /** While the store was down no holder could report, so a job's silence counts only from when it answered again. */
  let [steadySince, answeredAt] = [0, 0];
  let hasFailed = false;

  async function logIn(job: Job): Promise<Transport> {
    const owner = await ownerOf(job);
    const machine = owner && (await machines.named(job.hostname, { hosts: owner.hosts, sees: () => true }));
    if (!owner || machine?.host !== job.hostname) throw new ReacherError('not_found', `${job.hostname} was removed`);
    return logInAgain({ machine, login: job.user, member: owner.member, keys: await keysOf(owner.member) });
  }

  async function adopt(): Promise<void> {
    const orphans = await store.orphans();
    if (Date.now() - answeredAt > 2 * ROUND_MS) [hasFailed, steadySince] = [steadySince > 0, Date.now()];
    answeredAt = Date.now();
    for (const job of orphans.filter(({ id }) => !keeper.has(id))) {
      if (!job.spool) {
        if (answeredAt - steadySince > SILENT_MS.fragile) await store.end(job, LOST);
        continue;
      }
      if (hasFailed && answeredAt - steadySince < SILENT_MS.spooled) continue;
      const collected = await store.claim(job.id);
      if (!collected) continue;
      const keeping = { keptBytes: KEPT_BYTES, share: () => output(job.memberId) };
      keeper.keep(job, followSpool({ ...job.spool, keeping, logIn: () => logIn(job) }, { collected }));
    }
    await store.settle();
  }

  function begin(): void {
    round ??= adopt()
      .catch((err: unknown) => {
        if (answeredAt > 0) log.warn({ err }, 'abandoned jobs could not be looked for');
        answeredAt = 0;
      })
      .finally(() => {
        round = undefined;
      });
  }

  const timer = setInterval(begin, ROUND_MS).unref();
  begin();
  return {
    async close() {
      clearInterval(timer);
      await round;
    },
  };
}
