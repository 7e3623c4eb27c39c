import type { Connection } from './connection.js';
import type { SealedCredential } from './credential.js';
import type { Host } from './host.js';
import type { Member } from './member.js';
import type { Rule } from './rule.js';

export interface Pause {
  at: Date;
  by: string;
}

/** Everything that decides one member's call, as it stands at that moment. */
export interface Access {
  /** The team's revision at which it was read, if it was read whole. */
  revision?: number;
  /** When the first of its timed rules ends, in `Date.now()` time. */
  endsAt?: number;
  member: Member;
  /** Set when someone else asks what the member may do. The answer must not depend on the member's own notes. */
  askedByAnother?: boolean;
  /** Set while an admin has paused Reacher. */
  pause?: Pause;
  /** For how long transcripts of commands are kept. 0 is not at all. */
  keepOutputDays?: number;
  /** Only the rules that name the member, and have not ended. */
  rules: readonly Rule[];
  connections: readonly Connection[];
  hosts: readonly Host[];
  /** The member's own and the shared ones. */
  credentials: readonly SealedCredential[];
}

/** Reads a member's access afresh; undefined once they are disabled or removed. */
export type CurrentAccess = (memberId: string) => Promise<Access | undefined>;

/** What must still be so in the store for a caller to be let in as before, and with the same access. */
export interface Premise {
  /** Without one, the premise never holds. */
  revision: number | undefined;
  /** The hash of a personal token. */
  token?: string;
  /** The hash of an OAuth grant. */
  grant?: string;
}

export interface Caller {
  access: Access;
  /** The OAuth client or personal token, as the audit log names it. */
  client: string;
  premise: Premise;
  /** When a token that the store does not hold expires, in `Date.now()` time. */
  expiresAt?: number;
}

/** What the settings define. It is never stored, so it is gone when the variable is. */
export interface Environment {
  connections: readonly Connection[];
  rules: readonly Rule[];
  /** The connections on which the settings give the owner a credential. */
  ownerCredentials: readonly string[];
  /** The login on a host that has none of its own. */
  defaultLogin?: string;
}
