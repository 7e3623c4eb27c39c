import { and, eq, isNull, or, type SQL } from 'drizzle-orm';
import type { CredentialLabel, SealedCredential } from '../core/credential.js';
import type { Db } from './engine/db.js';
import { credentials, members } from './schema/team.js';

export interface StoredCredential extends CredentialLabel {
  member: string | null;
  updatedAt: Date;
}

const label = {
  kind: credentials.kind,
  name: credentials.name,
  memberId: credentials.memberId,
  destination: credentials.destination,
};

/** The member's own credentials and the shared ones. */
export function credentialsFor(db: Db, memberId: string): Promise<SealedCredential[]> {
  return db
    .select({ ...label, sealed: credentials.sealed })
    .from(credentials)
    .where(or(eq(credentials.memberId, memberId), isNull(credentials.memberId)));
}

function labelled({ kind, name, memberId, destination }: CredentialLabel): SQL | undefined {
  return and(
    eq(credentials.kind, kind),
    eq(credentials.name, name),
    memberId ? eq(credentials.memberId, memberId) : isNull(credentials.memberId),
    eq(credentials.destination, destination),
  );
}

export async function readCredential(db: Db, wanted: CredentialLabel): Promise<SealedCredential | undefined> {
  const [found] = await db
    .select({ ...label, sealed: credentials.sealed })
    .from(credentials)
    .where(labelled(wanted));
  return found;
}

/** Replaces the secret, or with null deletes it, unless it has changed since `current` was read. */
export async function swapCredential(db: Db, current: SealedCredential, sealed: Uint8Array | null): Promise<void> {
  const unchanged = and(labelled(current), eq(credentials.sealed, current.sealed));
  await (sealed ? db.update(credentials).set({ sealed }).where(unchanged) : db.delete(credentials).where(unchanged));
}

/** What is stored, without the secrets. */
export function credentialLabels(db: Db, kind: CredentialLabel['kind']): Promise<StoredCredential[]> {
  return db
    .select({ ...label, member: members.email, updatedAt: credentials.updatedAt })
    .from(credentials)
    .leftJoin(members, eq(members.id, credentials.memberId))
    .where(eq(credentials.kind, kind))
    .orderBy(credentials.name, members.email);
}

export async function saveCredential(db: Db, credential: SealedCredential): Promise<void> {
  await db
    .insert(credentials)
    .values(credential)
    .onConflictDoUpdate({
      target: [credentials.memberId, credentials.kind, credentials.name],
      set: { ...credential, updatedAt: new Date() },
    });
}

/** Deletes the credentials that match every given field, and says how many. */
export async function deleteCredentials(
  db: Db,
  { kind, name, memberId }: Partial<Omit<CredentialLabel, 'destination'>>,
): Promise<number> {
  const ofMember = memberId ? eq(credentials.memberId, memberId) : isNull(credentials.memberId);
  const where = and(
    kind && eq(credentials.kind, kind),
    name === undefined ? undefined : eq(credentials.name, name),
    memberId === undefined ? undefined : ofMember,
  );
  return (await db.delete(credentials).where(where).returning({ id: credentials.id })).length;
}
