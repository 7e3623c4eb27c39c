import type { Access } from '../access.js';
import type { Action } from '../action.js';
import type { Call } from '../call.js';

/** Makes a read that the rules allow outright, and records it. */
export type Look = <T>(action: Action, read: () => Promise<T>) => Promise<T>;

/** What stands behind a port. */
export interface Driver<Planned, Port> {
  /** Turns a tool's plan into the actions to be judged, without touching their targets. */
  resolve(planned: Planned, call: Call): Action[] | Promise<Action[]>;
  /** True if `resolve` needs only the access for this plan, and changes nothing, so it may be given a stale one. */
  resolvesAlone?(planned: Planned): boolean;
  /** Refuses a plan for what it holds. The answer depends on secrets, so only a real call that is not denied gets it. */
  screen?(planned: Planned, call: Call): void;
  /** For a call that is only explained: throws `address_refused` where the guard would. */
  vet?(planned: Planned, call: Call): Promise<void>;
  /** Gives the actions again, with what they would change. Only a real call that is not refused gets it. */
  preview?(planned: Planned, call: Call, look: Look): Promise<Action[] | undefined>;
  open(call: Call): Port;
  /** One sentence for a tool's description: what this member can reach, or how to set it up. */
  describe(access: Access): string | Promise<string>;
  close?(): Promise<void>;
}

/** Joins names for a description, which has little room. */
export function listNames(names: readonly string[], maxChars = 200): string {
  let length = 0;
  const shown = names.filter((name) => {
    length += name.length + 2;
    return length <= maxChars;
  });
  const more = names.length - shown.length;
  return [...shown, ...(more > 0 ? [`${more} more`] : [])].join(', ');
}
