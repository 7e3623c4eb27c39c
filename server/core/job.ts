import { z } from 'zod';
import type { SshAction } from './action.js';

export const STREAMS = ['stdout', 'stderr'] as const;
export type Stream = (typeof STREAMS)[number];

/** Of each stream, this much is kept until it is read: half from its start, and half from its end. */
export const KEPT_BYTES = 2 * 1024 * 1024;

export const endingSchema = z.object({
  /** `lost`: its connection or its replica went away, so the outcome is unknown. */
  status: z.enum(['exited', 'timed_out', 'stopped', 'lost']),
  exitCode: z.number().nullable(),
  signal: z.string().optional(),
  /** After a kill: the host did not confirm that the processes are gone. */
  unconfirmed: z.boolean().optional(),
});
export type Ending = z.infer<typeof endingSchema>;

export const LOST: Ending = { status: 'lost', exitCode: null };

/** A stretch of one stream, `at` bytes from its start. */
export interface Piece {
  stream: Stream;
  at: number;
  bytes: Uint8Array;
}

/** A command on one host. */
export interface Invocation {
  hostname: string;
  user: string;
  command: string;
  shell: SshAction['shell'];
}

export interface Job extends Invocation {
  id: string;
  memberId: string;
  /** The member's email address. */
  member: string;
  callId: string;
}

/** Jobs as all replicas see them. Commands and output are sealed behind this. */
export interface JobStore {
  create(job: Job): Promise<void>;
  /** Says that this process still holds the job, and learns whether it may go on. */
  beat(id: string): Promise<'run' | 'stop' | 'removed'>;
  /** Safe to repeat. */
  append(job: Job, pieces: readonly Piece[]): Promise<void>;
  end(job: Job, ending: Ending): Promise<void>;
  find(id: string, memberId: string): Promise<(Job & { ending?: Ending }) | undefined>;
  requestStop(id: string): Promise<void>;
  /** Removes and returns the output not yet read. */
  take(job: Job): Promise<Piece[]>;
}
