import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { CALL_DEADLINE_MS, type Call } from '../../core/call.js';
import { loggable, ReacherError } from '../../core/errors.js';
import type { Leases } from '../../core/ports/github.js';
import type { Log } from '../../core/services.js';

/** GitHub ends a request after ten seconds, so a write that got no answer has landed by then or never will. */
const SETTLE_MS = 10_000;
/** A lease outlasts its call, and so needs no renewal. */
const LEASE_MS = CALL_DEADLINE_MS + SETTLE_MS;

/** Runs `work` while no other call, on any replica, runs work under the same name. */
export type Exclusively = <T>(name: string, work: () => Promise<T>) => Promise<T>;

export function exclusivelyFor({ leases, log }: { leases: Leases; log: Log }, call: Call): Exclusively {
  return async (name, work) => {
    const key = createHash('sha256').update(name).digest('base64url');
    for (let pause = 20; !(await leases.take(key, call.id, LEASE_MS)); pause = Math.min(pause * 2, 400)) {
      call.signal.throwIfAborted();
      if (call.deadline - Date.now() < SETTLE_MS) {
        const hint = 'Nothing was changed. Try again shortly.';
        throw new ReacherError('busy', 'Other calls are still changing this entry', { hint });
      }
      await sleep(pause * (0.5 + Math.random()));
    }

    let settleMs = 0;
    try {
      return await work();
    } catch (error) {
      if (error instanceof ReacherError && error.fields.outcome === 'unknown') settleMs = SETTLE_MS;
      throw error;
    } finally {
      // A write that went through must not read as failed; the lease ends by itself.
      await leases
        .release(key, call.id, settleMs)
        .catch((error: unknown) => log.warn({ error: loggable(error) }, "an entry's lease could not be released"));
    }
  };
}
