import { z } from 'zod';
import type { Premise } from './access.js';
import type { Effect } from './rule.js';

export const AUDIT_KINDS = ['call', 'outcome', 'admin', 'signin', 'approval', 'chain'] as const;
export const OUTCOMES = ['ok', 'failed', 'refused', 'invalid', 'pending', 'dry_run', 'crashed', 'unknown'] as const;
export type Outcome = (typeof OUTCOMES)[number];

/** A call whose job runs has no outcome yet, and one that asked shows the decision. Any other without one is unknown. */
export const SHOWN_OUTCOMES = [...OUTCOMES, 'running', 'approved', 'denied', 'expired'] as const;
export type ShownOutcome = (typeof SHOWN_OUTCOMES)[number];

/** How a call ended on one of its hosts. */
export const hostEndSchema = z.object({
  host: z.string(),
  login: z.string(),
  outcome: z.enum(['ok', 'failed', 'unknown', 'running']),
  code: z.string().optional(),
  exitCode: z.number().optional(),
  signal: z.string().optional(),
  /** After a stop or a timeout: the host did not confirm that the processes are gone. */
  unconfirmed: z.boolean().optional(),
  job: z.string().optional(),
});
export type HostEnd = z.infer<typeof hostEndSchema>;

export function outcomeOfHosts(hosts: readonly HostEnd[]): HostEnd['outcome'] {
  return (['running', 'failed', 'unknown'] as const).find((it) => hosts.some(({ outcome }) => outcome === it)) ?? 'ok';
}

/** What a row says of its hosts. A search relies on `host` being the first key of each, and jsonb reorders keys. */
export function detailOfHosts(hosts: readonly HostEnd[]): Record<string, unknown> {
  if (hosts.length > 1) return { hosts: hosts.map(({ host, login, ...rest }) => ({ host, login, ...rest })) };
  return Object.fromEntries(
    Object.entries(hosts[0] ?? {}).filter(([key]) => !['host', 'login', 'outcome'].includes(key)),
  );
}

/** What the parts that serve a call add to its record. */
export interface CallNotes {
  /** For a call that has no action to be judged. Set before it runs. */
  about?: { target: string; summary: string; job: string };
  /** Kept up to date while it runs. While one of them is running, the call's outcome is left to its jobs. */
  hosts?: HostEnd[];
  /** How the call itself ended, when its result tells of another call. */
  own?: { outcome: Outcome; detail: Record<string, unknown> };
  /** What a write did to its file, where that was not known when it was judged. */
  diff?: string;
  /** The call that first asked for the approval that this one waits for. */
  askedIn?: string;
}

export interface AuditEntry {
  /** Now, unless given. An outcome has the time of its call. */
  at?: Date;
  kind: (typeof AUDIT_KINDS)[number];
  /** A tool's name, or an event such as `rule.add`. */
  action: string;
  /** Joins a call's row to its outcome's. */
  callId?: string;
  /** An email address, which outlives the member. */
  member?: string;
  client?: string;
  target?: string;
  /** Of the hosts in `target`, as `tag:x`. */
  tags?: string;
  verdict?: Effect;
  rule?: string;
  /** Absent on a call that is about to run: its outcome is a second row. */
  outcome?: Outcome;
  durationMs?: number;
  /** Already redacted. */
  detail?: Record<string, unknown>;
  /** Nobody waits for this row, so it may wait a moment to share another's commit. */
  lingers?: boolean;
}

export interface AuditLog {
  /** Resolves once the row is committed. */
  append(entry: AuditEntry): Promise<void>;
}

export interface CallLog extends AuditLog {
  /** True once the row is committed, by a statement that found the premise to hold. False if it was not written. */
  appendIf(entry: AuditEntry, premise: Premise): Promise<boolean>;
}

export function notesOf(call: { notes?: CallNotes }): CallNotes {
  call.notes ??= {};
  return call.notes;
}
