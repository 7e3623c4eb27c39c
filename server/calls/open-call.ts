import { randomUUID } from 'node:crypto';
import type { Access } from '../core/access.js';
import { type Action, whatOf } from '../core/action.js';
import type { Budget } from '../core/budget.js';
import { CALL_DEADLINE_MS, type Call, type Scrubber, type SecretsOf } from '../core/call.js';
import { ReacherError } from '../core/errors.js';
import { marksAdded } from '../core/secrets.js';
import { decide } from '../policy/decide.js';
import { DUMPS, hideInDumps } from './redact/dumps.js';
import { hidePrivateKeys } from './redact/private-keys.js';
import { refusal } from './refusal.js';

/** The transport's side of one call. */
export interface Channel {
  /** Resolves if the client leaves. */
  left?: Promise<void>;
  progress(message: string): void;
}

export interface OpenCall extends Call {
  access: Access;
  /** What was judged before the call ran, and passed. */
  cleared: readonly Action[];
  /** What came up while it ran, and was allowed. */
  readonly further: Action[];
  /** Settles as `work` does, or fails shortly after the signal aborts, should a driver overlook that. */
  within<T>(work: Promise<T>): Promise<T>;
  /** From here on, marks count in `redacted`. Those made earlier were in records of the arguments, not in the result. */
  startCounting(): void;
  close(): void;
}

/** After an abort, a driver has this long to give a better error, such as that a write's outcome is unknown. */
const GRACE_MS = 1_000;

interface Surroundings {
  dryRun: boolean;
  budget: Budget;
  /** Without it, only what a driver conceals is scrubbed. */
  secretsOf?: SecretsOf;
}

export function openCall(access: Access, channel: Channel, { dryRun, budget, secretsOf }: Surroundings): OpenCall {
  const known = secretsOf?.(access);
  const scrubbers = new Set<Scrubber>(known && [known.scrub]);
  let counting = false;
  function scrub(text: string): string {
    return scrubAsWritten(call.cleared.some(mayDump) ? hideInDumps(text, scrubAsWritten) : text);
  }
  function scrubAsWritten(text: string): string {
    // The access may have been read again, as after an approval, and may then hold further secrets.
    if (secretsOf && call.access !== access) scrubbers.add(secretsOf(call.access).scrub);
    let scrubbed = text;
    for (const scrubber of scrubbers) scrubbed = scrubber(scrubbed);
    return hidesKeys(call.cleared) ? hidePrivateKeys(scrubbed) : scrubbed;
  }

  const controller = new AbortController();
  let giveUp: ((reason: unknown) => void) | undefined;
  const abort = (reason: ReacherError): void => {
    controller.abort(reason);
    setTimeout(() => giveUp?.(reason), GRACE_MS).unref();
  };
  let closed = false;
  const memory = budget.holding(access.member.id, controller.signal);
  const cleanUps: (() => void)[] = [memory.close];
  const timer = setTimeout(
    () => abort(new ReacherError('timeout', `The call did not end within ${CALL_DEADLINE_MS / 1000} s`)),
    CALL_DEADLINE_MS,
  );
  void channel.left?.then(
    () => closed || abort(new ReacherError('cancelled', 'The client left before the call ended')),
  );

  const call: OpenCall = {
    id: randomUUID(),
    access,
    signal: controller.signal,
    deadline: Date.now() + CALL_DEADLINE_MS,
    memory,
    cleared: [],
    further: [],
    permit(action) {
      const text = JSON.stringify(action);
      if (call.cleared.some((cleared) => JSON.stringify(cleared) === text)) return;
      const judgement = decide(action, call.access.rules);
      if (judgement.verdict !== 'allow') throw refusal(judgement, call.access);
      if (dryRun && action.writes) throw new ReacherError('denied', `DRY_RUN is on, so not run: ${whatOf(action)}`);
      call.further.push(action);
    },
    conceal(scrubber) {
      if (!known?.covers(scrubber)) scrubbers.add(scrubber);
    },
    scrub(text) {
      const scrubbed = scrub(text);
      if (counting) call.redacted += marksAdded(text, scrubbed);
      return scrubbed;
    },
    scrubQuietly: scrub,
    holdsSecret: (text) => scrub(text) !== text,
    redacted: 0,
    startCounting() {
      counting = true;
    },
    atEnd: (cleanUp) => (closed ? cleanUp() : void cleanUps.push(cleanUp)),
    progress: (message) => channel.progress(scrub(message)),
    within: (work) =>
      new Promise((resolve, reject) => {
        giveUp = reject;
        work.then(resolve, reject);
      }),
    close() {
      clearTimeout(timer);
      closed = true;
      for (const cleanUp of cleanUps.splice(0)) cleanUp();
    },
  };
  return call;
}

/**
 * A command that runs unasked as a read may come across a private key in a place that the rules do not know. A file's
 * change is left alone: the keys in its old text are hidden already, and an approver must see all of the new text.
 */
function hidesKeys(actions: readonly Action[]): boolean {
  return actions.some(({ kind, writes }) => kind === 'ssh' && !writes) && !actions.some(({ change }) => change);
}

function mayDump(action: Action): boolean {
  return action.kind === 'ssh' && DUMPS.test(whatOf(action));
}
