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
  member: Member;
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

export interface Caller {
  access: Access;
  /** The OAuth client or personal token, as the audit log names it. */
  client: string;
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
