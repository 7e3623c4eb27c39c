import type { Access } from './access.js';
import type { Action } from './action.js';
import type { CallNotes } from './audit.js';
import type { Holding } from './budget.js';
import type { Scrubbing } from './secrets.js';

/** Replaces every form of some secrets with a redaction mark. */
export type Scrubber = (text: string) => string;

/** A member's stored secrets and Reacher's own, which every call of theirs is scrubbed of. */
export interface KnownSecrets {
  scrub: Scrubber;
  /** Whether a scrubber would find nothing more, so that a pass over the text can be saved. */
  covers(scrubber: Scrubber): boolean;
}

export type SecretsOf = (access: Access) => KnownSecrets;

/** Every call answers within 50 s; the rest of that time is for shaping and the outcome's row. */
export const CALL_DEADLINE_MS = 48_000;

/** The pipeline's side of one call, as a driver sees it. Tools never get this. */
export interface Call extends Scrubbing {
  readonly id: string;
  readonly access: Access;
  /** What drivers add to the call's record, through `notesOf`. */
  notes?: CallNotes;
  /** Aborts, with a ReacherError as the reason, at the deadline or when the client leaves. */
  readonly signal: AbortSignal;
  /** The deadline, in `Date.now()` time. */
  readonly deadline: number;
  /** Its part of the memory budget, which is given back when it has been answered. */
  readonly memory: Holding;
  /** Throws unless the action was planned and passed, or a rule allows it outright. Call it before acting. */
  permit(action: Action): void;
  /** Adds what this call sends, which may be too new or too like a word to be among the known secrets. */
  conceal(scrubber: Scrubber): void;
  /** How many marks were made for the result. A driver adds those that it made with a scrubber of its own. */
  redacted: number;
  /** Runs `cleanUp` once the call has been answered, or at once if it has been. */
  atEnd(cleanUp: () => void): void;
  /** Tells a client that asked for progress. */
  progress(message: string): void;
}
