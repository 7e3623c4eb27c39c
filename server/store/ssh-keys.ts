import type { SealedCredential } from '../core/credential.js';
import { credentialsFor } from './credentials.js';
import { type Db, only } from './engine/db.js';
import { credentials } from './schema/team.js';

export async function storedSshKey(db: Db, memberId: string): Promise<SealedCredential | undefined> {
  return (await credentialsFor(db, memberId)).find((it) => it.kind === 'ssh' && it.memberId === memberId);
}

/** Stores a member's first key. Of two made at once, both callers get the one that was stored. */
export async function ensureSshKey(db: Db, key: SealedCredential): Promise<SealedCredential> {
  const { memberId, kind, name } = credentials;
  const insert = db.insert(credentials).values(key);
  return only(await insert.onConflictDoUpdate({ target: [memberId, kind, name], set: { name: key.name } }).returning());
}
