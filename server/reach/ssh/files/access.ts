import type { SshAction } from '../../../core/action.js';
import type { Call } from '../../../core/call.js';
import type { SentFile } from '../../../core/ports/files.js';
import type { FailedRun, FilePlan, Run, SshPlan } from '../../../core/ports/ssh.js';
import { type Commands, onlyAction } from './commands.js';
import { createPaths, type Paths } from './paths.js';
import { runAndSave, withStagedStdin } from './stdin-stdout.js';
import type { Supplies } from './supplies.js';

type Runs = Promise<(Run | FailedRun)[]>;

/** All that the driver does with files: a call's `path`, and a command's `file` and `save`. */
export interface FileAccess {
  resolve(plan: SshPlan | FilePlan, call: Call): Promise<SshAction[]>;
  preview: Paths['preview'];
  runFile: Paths['run'];
  /** A command's action, with the file that its call sends. */
  withSent(action: SshAction, call: Call): SshAction;
  /** `run` is how a command runs when its stdout is not saved. */
  runCommand(plan: SshPlan, call: Call, timeout: number, run: (plan: SshPlan) => Runs): Runs;
}

export function createFileAccess(supplies: Supplies, commands: Commands): FileAccess {
  const paths = createPaths(supplies, commands);
  const sentFiles = new WeakMap<Call, SentFile>();

  function withSent(action: SshAction, call: Call): SshAction {
    const sent = sentFiles.get(call);
    // A file waits on the host's disk before its command starts, which DRY_RUN must not do.
    return sent ? { ...action, writes: true, hasStdin: true, files: [sent] } : action;
  }

  return {
    withSent,
    preview: paths.preview,
    runFile: paths.run,
    async resolve(plan, call) {
      if ('path' in plan) return paths.resolve(plan, call);
      const actions = await commands.resolve(plan, call);
      if (!plan.file && !plan.save) return actions;
      const action = onlyAction(actions, plan.file ? 'file' : 'save');
      if (plan.file) sentFiles.set(call, await supplies.files.describe(call, plan.file));
      return [withSent(action, call)];
    },
    async runCommand(plan, call, timeout, run) {
      const sent = sentFiles.get(call);
      if (!sent && !plan.save) return run(plan);
      const place = await commands.placeOf(call);
      const ready = sent ? await withStagedStdin(supplies, place, plan, sent) : plan;
      return plan.save ? [await runAndSave(supplies, place, ready, timeout)] : run(ready);
    },
  };
}
