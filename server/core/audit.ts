import type { Effect } from './rule.js';

export const AUDIT_KINDS = ['call', 'outcome', 'admin', 'signin', 'approval', 'chain'] as const;
export const OUTCOMES = ['ok', 'failed', 'refused', 'invalid', 'pending', 'dry_run', 'crashed'] as const;
export type Outcome = (typeof OUTCOMES)[number];

/** A call without an outcome is still running, or its process ended first. */
export const SHOWN_OUTCOMES = [...OUTCOMES, 'unknown'] as const;
export type ShownOutcome = (typeof SHOWN_OUTCOMES)[number];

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
