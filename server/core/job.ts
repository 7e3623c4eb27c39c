import { z } from 'zod';
import type { SshAction } from './action.js';
import type { HostEnd } from './audit.js';

export const STREAMS = ['stdout', 'stderr'] as const;
export type Stream = (typeof STREAMS)[number];

/** Of each stream, this much is kept until it is read: half from its start, and half from its end. */
export const KEPT_BYTES = 2 * 1024 * 1024;

export const endingSchema = z.object({
  /** `lost`: Reacher can no longer follow it, so the outcome is unknown. */
  status: z.enum(['exited', 'timed_out', 'stopped', 'lost']),
  exitCode: z.number().nullable(),
  signal: z.string().optional(),
  /** After a kill: the host did not confirm that the processes are gone. */
  unconfirmed: z.boolean().optional(),
  /** The host had no room for the rest of its output. */
  cutShort: z.boolean().optional(),
});
export type Ending = z.infer<typeof endingSchema>;

export const LOST: Ending = { status: 'lost', exitCode: null };

/** A stretch of one stream, `at` bytes from its start. */
export interface Piece {
  stream: Stream;
  at: number;
  bytes: Uint8Array;
}

export const endOf = (piece: Piece | undefined): number => (piece ? piece.at + piece.bytes.length : 0);

/** A place in each stream. */
export type Offsets = Record<Stream, number>;

/** The places that pieces reach, for the streams that have any. */
export function reachedBy(pieces: readonly Piece[]): Partial<Offsets> {
  return Object.fromEntries(pieces.map((piece) => [piece.stream, endOf(piece)]));
}

/** The directory in which a host keeps a command's output and ending, so that any replica can pick it up. */
export interface Spool {
  directory: string;
  /** When the command times out, in `Date.now()` time. */
  deadline: number;
}

/** A holder reports every second or two. After this long a job is taken over or, if it has no spool, given up. */
export const SILENT_MS = { spooled: 6_000, fragile: 15_000 };

/** A command on one host. */
export interface Invocation {
  hostname: string;
  user: string;
  command: string;
  shell: SshAction['shell'];
}

const CODES = { exited: 'command_failed', timed_out: 'timeout', stopped: 'job_stopped', lost: 'connection_lost' };

/** A command's end as the audit log keeps it. */
export function hostEndOf(run: Pick<Invocation, 'hostname' | 'user'> & { job?: string; ending?: Ending }): HostEnd {
  const place = { host: run.hostname, login: run.user, job: run.job };
  if (!run.ending) return { ...place, outcome: 'running' };
  const { status, exitCode, signal, unconfirmed } = run.ending;
  if (exitCode === 0) return { ...place, outcome: 'ok', exitCode };
  const outcome = status === 'lost' ? 'unknown' : 'failed';
  return { ...place, outcome, code: CODES[status], exitCode: exitCode ?? undefined, signal, unconfirmed };
}

export interface Job extends Invocation {
  id: string;
  memberId: string;
  /** The member's email address. */
  member: string;
  callId: string;
  spool?: Spool;
}

export interface JobState extends Job {
  ending?: Ending;
  /** Its host cannot be reached for now. */
  away: boolean;
}

/** Jobs as all replicas see them. Commands and output are sealed behind this. */
export interface JobStore {
  /** `given` is the output that its member has had already. Safe to repeat. */
  create(job: Job, given: readonly Piece[]): Promise<void>;
  /** Forgets a job that ended within its call after all. False if another process has taken it over. */
  discard(id: string): Promise<boolean>;
  /** Says that this process still holds the job, and learns whether it may go on. */
  beat(id: string, state: { away: boolean }): Promise<'run' | 'stop' | 'removed' | 'taken'>;
  handOver(id: string): Promise<void>;
  /** The running jobs that were handed over, or whose holder has fallen silent. */
  orphans(): Promise<Job[]>;
  /** Makes this process an orphan's holder, unless another was first. Resolves to the output collected so far. */
  claim(id: string): Promise<Offsets | undefined>;
  /** Safe to repeat. It does nothing once another process holds the job. */
  append(job: Job, pieces: readonly Piece[]): Promise<void>;
  /** False, with nothing stored, if another process holds the job: that one has yet to collect its last output. */
  end(job: Job, ending: Ending): Promise<boolean>;
  /** Stores how the hosts of a call that has jobs stand, so that any replica can record its outcome. */
  noteHosts(callId: string, hosts: readonly HostEnd[], answered: boolean): Promise<void>;
  /** Records the outcome of each call whose last job has ended. */
  settle(): Promise<void>;
  find(id: string, memberId: string): Promise<JobState | undefined>;
  requestStop(id: string): Promise<void>;
  /** Returns the output not yet read, which then counts as read. */
  take(job: Job): Promise<Piece[]>;
  /** The start and the end of its output so far, read or not. */
  lasting(job: Job): Promise<Piece[]>;
}
