import { eq, sql } from 'drizzle-orm';
import type { Db } from './engine/db.js';
import { identities, secondFactors } from './schema/sign-in.js';
import { members } from './schema/team.js';

export interface SignInMethods {
  email: string;
  password: boolean;
  secondFactor: boolean;
  lastCodeAt: Date | null;
  recoveryCodes: number;
  issuers: string[];
}

/** Of one member, or of all. */
export function signInMethods(db: Db, memberId?: string): Promise<SignInMethods[]> {
  return db
    .select({
      email: members.email,
      password: sql<boolean>`${members.passwordHash} is not null`,
      secondFactor: sql<boolean>`${secondFactors.memberId} is not null`,
      // A time step is 30 seconds (RFC 6238, section 5.2).
      lastCodeAt: sql`to_timestamp(${secondFactors.lastStep} * 30.0)`.mapWith(members.joinedAt),
      recoveryCodes: sql<number>`coalesce(cardinality(${secondFactors.recoveryHashes}), 0)`,
      issuers: sql<string[]>`array_remove(array_agg(${identities.issuer} order by ${identities.issuer}), null)`,
    })
    .from(members)
    .leftJoin(secondFactors, eq(secondFactors.memberId, members.id))
    .leftJoin(identities, eq(identities.memberId, members.id))
    .where(memberId ? eq(members.id, memberId) : undefined)
    .groupBy(members.id, secondFactors.memberId)
    .orderBy(members.email);
}
