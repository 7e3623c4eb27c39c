import type { Access } from '../../core/access.js';
import type { Call } from '../../core/call.js';
import { ReacherError } from '../../core/errors.js';
import type { Invocation, Job, JobStore } from '../../core/job.js';
import type { FailedRun, Printed, Run, SshPlan } from '../../core/ports/ssh.js';
import type { Output, TranscriptStore } from '../../core/ports/transcripts.js';
import type { Log } from '../../core/services.js';
import { printed } from './capture.js';
import type { OwnerOf } from './job-adoption.js';

/** This much is kept of the command, of stdin and of each stream. The hosts of one call share four times that. */
const MAX_CHARS = 64_000;
/** Secrets are looked for this far past each cut, so that no cut leaves half of one. */
const MARGIN_CHARS = 16_000;

export interface Dependencies {
  transcripts: TranscriptStore;
  jobs: JobStore;
  ownerOf: OwnerOf;
  /** Hides a member's stored secrets, and all else that the audit log would. */
  redact(text: string, access: Access): string;
  log: Log;
}

/** Keeps what commands were given and printed, while the team's switch is on. */
export interface Transcriber {
  /** If what the command is given cannot be kept, nothing runs. */
  around(call: Call, plan: SshPlan, run: () => Promise<(Run | FailedRun)[]>): Promise<(Run | FailedRun)[]>;
  jobEnded(job: Job): Promise<void>;
}

export function createTranscriber({ transcripts, jobs, ownerOf, redact, log }: Dependencies): Transcriber {
  function kept(text: string, access: Access, maxChars = MAX_CHARS): string {
    const half = Math.floor(maxChars / 2);
    if (text.length <= maxChars) return redact(text, access);
    const head = redact(text.slice(0, half + MARGIN_CHARS), access);
    const tail = redact(text.slice(-half - MARGIN_CHARS), access);
    const mark = `\n[… about ${text.length - 2 * half} characters not kept …]\n`;
    return head.slice(0, Math.min(half, head.length - 1_000)) + mark + tail.slice(Math.max(tail.length - half, 1_000));
  }

  function outputOf(run: Invocation & Printed, access: Access, maxChars?: number): Output {
    const [stdout, stderr] = [kept(run.stdout, access, maxChars), kept(run.stderr, access, maxChars)];
    return { host: run.hostname, login: run.user, stdout, stderr };
  }

  return {
    async around({ id, access }, { command, cwd, stdin }, run) {
      if (!access.keepOutputDays) return run();
      const given = {
        command: kept(command, access),
        cwd: cwd && kept(cwd, access),
        stdin: stdin && kept(stdin, access),
      };
      await transcripts.begin(id, given, access.keepOutputDays).catch((err: unknown) => {
        log.error({ err, call: id }, 'a transcript could not be begun');
        throw new ReacherError('unavailable', 'The transcript of this command cannot be written, so nothing was run', {
          hint: 'Try again shortly. If it lasts, an admin should check the database.',
        });
      });
      const runs = await run();
      const maxChars = Math.min(MAX_CHARS, (4 * MAX_CHARS) / runs.length);
      try {
        for (const it of runs)
          if ('ending' in it && it.ending) await transcripts.add(id, outputOf(it, access, maxChars));
      } catch (err) {
        // The command has run, so its result must still arrive.
        log.error({ err, call: id }, 'a transcript could not be finished');
      }
      return runs;
    },
    async jobEnded(job) {
      const access = (await transcripts.has(job.callId)) && (await ownerOf(job));
      if (access) await transcripts.add(job.callId, outputOf({ ...job, ...printed(await jobs.lasting(job)) }, access));
    },
  };
}
