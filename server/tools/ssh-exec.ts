import { z } from 'zod';
import { ReacherError } from '../core/errors.js';
import { loginSchema } from '../core/host.js';
import { choice, line, omissible } from '../core/input.js';
import type { Ending } from '../core/job.js';
import type { Lens } from '../core/payload.js';
import type { Plan, Ports } from '../core/ports/index.js';
import type { FailedRun, FilePlan, Run, SshPlan } from '../core/ports/ssh.js';
import type { Annotations, Arguments, Result } from '../core/tool.js';
import { lengthsExcept } from './support/recorded.js';
import { filePlanOf, fileShape, namesOf, rangeOf, refuseWithoutPath } from './support/ssh-file.js';

const MAX_WAIT = 45;

export const name = 'ssh_exec';

export const description =
  'Run a command over SSH, with no prompts. One still running after wait returns a job: pass job to read on, and stop ' +
  'to end it. Plain reads (cat, grep, ps, journalctl, git log, kubectl get, pipes) usually need no approval; writes, ' +
  'curl, $VARS and secret files may.';

export const schema = z.object({
  hostname: z
    .preprocess((input) => (Array.isArray(input) ? input.join(',') : (input ?? '')), z.string().max(10_000))
    .describe('A host, a,b or tag:x'),
  command: omissible(
    z
      .string()
      .max(65_536)
      .refine((command) => !command.includes('\0'), 'must not contain a NUL character'),
  ),
  user: omissible(z.string().pipe(loginSchema).pipe(z.string())),
  shell: choice(['cmd', 'powershell']).default('cmd').describe('cmd: as it is, on any system'),
  cwd: omissible(line(1_000).pipe(z.string())),
  stdin: z.string().max(2_000_000).optional(),
  tty: z.boolean().optional(),
  wait: z.number().min(0).default(30).describe(`Seconds, up to ${MAX_WAIT}`),
  timeout: z.number().positive().max(86_400).default(600).describe('Seconds until it is killed'),
  job: omissible(line(100).pipe(z.string())),
  stop: z.boolean().optional(),
  ...fileShape,
});
type Args = z.infer<typeof schema>;

export const annotations: Annotations = {
  title: 'Run a command on a machine',
  readOnlyHint: false,
  destructiveHint: true,
  idempotentHint: false,
  openWorldHint: true,
};

export const needs = ['ssh'] as const;

export const streams = ['stdout', 'stderr'];
export const alike = { list: 'results', but: 'hostname' };
export const searched = [...streams, 'content'];

export function plan(args: Args): Plan {
  if (args.path !== undefined) return { ssh: fileOf(args, args.path) };
  refuseWithoutPath(args);
  if (args.job === undefined) return { ssh: commandOf(args) };
  if (args.command === undefined && !args.stdin && !args.tty && !args.file && !args.save)
    return { ssh: { job: args.job, stop: args.stop === true } };
  throw new ReacherError(
    'invalid_input',
    'job goes without command, stdin, tty, file and save: it reads on in a command that has started',
  );
}

export function lens({ path, lines }: Args): Lens {
  return path && lines ? { firstLine: rangeOf(lines).from } : {};
}

const SHOWN = Object.keys(schema.omit({ stdin: true, content: true, edit: true }).shape);

/** What goes into a file often holds secrets. A diff is recorded in its place. */
export function recorded(input: Arguments): Arguments {
  return lengthsExcept(SHOWN, input);
}

export async function handler(args: Args, { ssh }: Pick<Ports, 'ssh'>): Promise<Result> {
  const { job, stop = false, timeout } = args;
  const wait = Math.min(args.wait, MAX_WAIT);
  if (args.path !== undefined) return { success: true, ...(await ssh.file(fileOf(args, args.path))) };
  if (job !== undefined) return resultOf(await ssh.follow(job, { wait, stop }), stop);

  const { runs, several, warning } = await ssh.run(commandOf(args), { wait, timeout });
  const [first] = runs;
  if (first && !several) {
    if ('error' in first) throw first.error;
    return resultOf(first, false);
  }
  const results = runs.map((run) => ('error' in run ? failureOf(run) : resultOf(run, false)));
  const failed = results.filter(({ success }) => !success).length;
  const failure = failed > 0 && {
    error: `It failed on ${failed} of ${runs.length} hosts`,
    code: 'command_failed',
    hint: 'See results, and repeat it only on the hosts where it failed.',
  };
  return { success: !failure, ...failure, warning, results };
}

function commandOf({ hostname, command, user, shell, cwd, stdin, tty, stop, file, save }: Args): SshPlan {
  if (stop) throw new ReacherError('invalid_input', 'stop needs the job to end');
  if (command === undefined) throw new ReacherError('invalid_input', 'command: required, unless path or job is given');
  if (file && (stdin || shell === 'powershell')) {
    throw new ReacherError('invalid_input', 'file is the stdin of a POSIX command, so it goes without stdin and shell');
  }
  if (tty && (file || save))
    throw new ReacherError('invalid_input', 'tty changes bytes, so it goes without file and save');
  return { hostname, command, user, shell, cwd, stdin: stdin || undefined, tty: tty || undefined, file, save };
}

function fileOf(args: Args, path: string): FilePlan {
  const { hostname, user, cwd, command, job, stdin, tty, stop, shell } = args;
  const [other] = namesOf({
    command,
    job,
    stdin: stdin || undefined,
    tty: tty || undefined,
    stop: stop || undefined,
    shell: shell === 'cmd' ? undefined : shell,
  });
  if (other) throw new ReacherError('invalid_input', `path reads or writes a file itself, so it goes without ${other}`);
  return { hostname, user, cwd, ...filePlanOf(path, args) };
}

function failureOf({ error: { message, code, fields, hint }, ...invocation }: FailedRun): Result {
  return { success: false, ...invocation, error: message, code, ...fields, hint };
}

function resultOf(whole: Run, askedToStop: boolean): Result {
  const { ending, lossy, omitted, fragile, wasAsked, away, stdout, stderr, ...run } = whole;
  const state = ending ? stateOf(ending, askedToStop) : { success: true, running: true };
  const notes = [
    omitted > 0 && `${omitted} bytes were dropped from the middle of the output. Use save: true to have it all.`,
    ending?.cutShort && 'The host had no room for the output, so its end is missing.',
    fragile && `This job would not survive a restart of Reacher or a lost connection, because ${fragile}.`,
    wasAsked && 'Reacher first asked this login for a shell, and got none. If it has a forced command, that ran twice.',
    away && !ending && `${run.hostname} cannot be reached now. Reacher keeps trying; the command needs no connection.`,
    lossy && 'Bytes that are not UTF-8 are shown as U+FFFD. Use save: true to keep them.',
  ];
  const note = notes.filter(Boolean).join(' ') || undefined;
  return {
    ...state,
    ...run,
    stdout: run.saved ? undefined : stdout,
    stderr,
    exitCode: ending?.exitCode,
    omitted_bytes: omitted || undefined,
    note,
  };
}

function stateOf({ status, exitCode, signal, unconfirmed }: Ending, askedToStop: boolean): Result {
  const doubt = unconfirmed ? 'The host did not confirm that its processes are gone: check there.' : undefined;
  switch (status) {
    case 'exited': {
      if (exitCode === 0) return { success: true };
      const error = signal ? `The command was ended by ${signal}` : `The command exited with ${exitCode}`;
      return { success: false, error, code: 'command_failed', signal, hint: 'See stderr and stdout for the cause.' };
    }
    case 'timed_out': {
      const hint = doubt ?? 'It may have run in part. Give it a longer timeout if it needs one.';
      return { success: false, timed_out: true, error: 'The command reached its timeout', code: 'timeout', hint };
    }
    case 'stopped': {
      if (askedToStop) return { success: true, stopped: true, hint: doubt };
      const hint = doubt ?? 'It may have run in part. Check on the host before you run it again.';
      return { success: false, stopped: true, error: 'The job was stopped', code: 'job_stopped', hint };
    }
    case 'lost':
      return {
        success: false,
        error: 'Reacher lost track of the command, so its outcome is unknown',
        code: 'connection_lost',
        hint: 'It may still be running, or the host may have restarted. Check on the host before you run it again.',
      };
  }
}
