import { type Connection, destinationOf } from './connection.js';

/** A site login is a password, `site`, and may have a user name and a seed for one-time codes under the same name. */
export const CREDENTIAL_KINDS = ['connection', 'ssh', 'site', 'site-user', 'site-totp'] as const;

/** Whose a credential is and where it may go. The seal covers all of it. */
export interface CredentialLabel {
  kind: (typeof CREDENTIAL_KINDS)[number];
  /** The connection's name, or the name of the key or site login. */
  name: string;
  /** Null when shared on the connection. */
  memberId: string | null;
  destination: string;
}

export interface SealedCredential extends CredentialLabel {
  sealed: Uint8Array;
}

export function credentialBinding({ kind, name, memberId, destination }: CredentialLabel): string[] {
  return ['credential', kind, name, memberId ?? 'shared', destination];
}

export function connectionLabel(connection: Connection, memberId: string | null): CredentialLabel {
  return { kind: 'connection', name: connection.name, memberId, destination: destinationOf(connection) };
}

/** The owner's secrets from the settings, by connection name. */
export type OwnerSecrets = ReadonlyMap<string, Partial<Record<'fetch' | 'github', string>>>;
