import { notesOf } from '../../../core/audit.js';
import { ReacherError } from '../../../core/errors.js';
import { hostEndOf, LOST } from '../../../core/job.js';
import type { SentFile } from '../../../core/ports/files.js';
import type { Run, SshPlan } from '../../../core/ports/ssh.js';
import { createClixmlDecoder } from '../clixml.js';
import { commandLine } from '../command-line.js';
import { type Channel, type Place, withChannel } from './channel.js';
import { invocationOf } from './commands.js';
import type { Supplies } from './supplies.js';
import { stage } from './transfer.js';

/**
 * Sends a file ahead of the command that is to read it. The command then never sees half of it, and may become a job
 * like any other.
 */
export async function withStagedStdin(
  { files }: Supplies,
  place: Place,
  plan: SshPlan,
  sent: SentFile,
): Promise<SshPlan> {
  const upload = { ...sent, bytes: files.open(place.call, sent.file) };
  return { ...plan, stdinAt: await stage({ ...place, path: sent.name }, upload) };
}

/** Runs a command whose stdout becomes a file. It cannot outlast the call, so it is never a job. */
export function runAndSave({ files }: Supplies, place: Place, plan: SshPlan, timeout: number): Promise<Run> {
  const { call, login } = place;
  const { command, stdin, powershell } = commandLine(plan, login.machine.os);
  const invocation = invocationOf(place, plan);
  const label = { name: 'stdout', source: `${invocation.hostname}: ${plan.command}` };

  async function* whole(channel: Channel): AsyncGenerator<Buffer> {
    yield* channel.stdout;
    if ((await channel.ending()).status !== 'lost') return;
    notesOf(call).hosts = [hostEndOf({ ...invocation, ending: LOST })];
    throw new ReacherError('connection_lost', `The connection to ${invocation.hostname} was lost`);
  }

  return withChannel(place, { command, whose: 'theirs', timeoutMs: timeout * 1000 }, async (channel) => {
    channel.endInput(stdin);
    const saved = await files.save(call, label, whole(channel)).catch((error: unknown) => {
      if (!(error instanceof ReacherError)) throw error;
      const hint = 'The command may have run in part. Have a slow one write a file, and then save that with path.';
      throw new ReacherError(error.code, error.message, { hint: error.hint ?? hint, fields: error.fields });
    });
    const run = { ...invocation, ...channel.stderr(), stdout: '', saved, ending: await channel.ending() };
    notesOf(call).hosts = [hostEndOf(run)];
    return powershell ? { ...run, stderr: withoutClixml(run.stderr) } : run;
  });
}

function withoutClixml(stderr: string): string {
  const decoder = createClixmlDecoder();
  return Buffer.concat([decoder.write(Buffer.from(stderr)), decoder.end()]).toString();
}
