import type { SshAction } from '../../../core/action.js';
import { notesOf } from '../../../core/audit.js';
import type { Call } from '../../../core/call.js';
import { ReacherError } from '../../../core/errors.js';
import type { Invocation } from '../../../core/job.js';
import type { SshPlan } from '../../../core/ports/ssh.js';
import type { Transcriber } from '../transcriber.js';
import type { Place } from './channel.js';

/** What files borrow from the running of commands. */
export interface Commands {
  resolve(plan: SshPlan, call: Call): Promise<SshAction[]>;
  /** The one login that the call was resolved to. */
  placeOf(call: Call): Promise<Place>;
  transcriber: Transcriber;
}

/** One transfer takes the whole of a call's time, so it has one host. */
export function onlyAction([action, ...others]: SshAction[], parameter: 'path' | 'file' | 'save'): SshAction {
  if (!action || others.length > 0) {
    throw new ReacherError('invalid_input', `${parameter} takes one host`, { hint: 'Make a call for each.' });
  }
  if (action.os === 'windows' && parameter !== 'save') {
    throw new ReacherError('invalid_input', `${action.host} runs Windows, and ${parameter} needs a POSIX host`, {
      hint: 'Use shell: "powershell", with Get-Content, or with Set-Content and stdin.',
    });
  }
  return action;
}

export function invocationOf({ login }: Place, { command, shell }: SshPlan): Invocation {
  return { hostname: login.machine.host, user: login.login, command, shell };
}

/** Keeps a transcript of a read or write, as of the command that it is judged as. */
export async function transcribed<T extends { content?: string; diff?: string }>(
  { transcriber }: Commands,
  place: Place,
  plan: SshPlan,
  work: () => Promise<T>,
): Promise<T> {
  let done: Promise<T> | undefined;
  await transcriber.around(place.call, plan, async () => {
    done = work().catch((error: unknown) => Promise.reject(noted(place, error)));
    const { content, diff } = await done;
    const printed = { stdout: content ?? diff ?? '', stderr: '', lossy: false, omitted: 0 };
    return [{ ...invocationOf(place, plan), ...printed, ending: { status: 'exited', exitCode: 0 } }];
  });
  return done ?? Promise.reject(new Error('The work was not started'));
}

/** A write that was sent whole and never confirmed is on record as unknown, and not as failed. */
function noted({ call, login }: Place, error: unknown): unknown {
  if (error instanceof ReacherError && error.fields.unconfirmed) {
    notesOf(call).hosts = [{ host: login.machine.host, login: login.login, outcome: 'unknown', code: error.code }];
  }
  return error;
}
