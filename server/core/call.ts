import type { Access } from './access.js';
import type { Action } from './action.js';

/** Replaces every form of some secrets with a redaction mark. */
export type Scrubber = (text: string) => string;

/** Every call answers within 50 s; the rest of that time is for shaping and the outcome's row. */
export const CALL_DEADLINE_MS = 48_000;

/** The pipeline's side of one call, as a driver sees it. Tools never get this. */
export interface Call {
  readonly id: string;
  readonly access: Access;
  /** Aborts, with a ReacherError as the reason, at the deadline or when the client leaves. */
  readonly signal: AbortSignal;
  /** The deadline, in `Date.now()` time. */
  readonly deadline: number;
  /** Throws unless the action was planned and passed, or a rule allows it outright. Call it before acting. */
  permit(action: Action): void;
  /** Has the result, errors, logs and audit rows of this call scrubbed. */
  conceal(scrubber: Scrubber): void;
  /** Applies every scrubber so far. */
  scrub: Scrubber;
  /** Tells a client that asked for progress. */
  progress(message: string): void;
}
