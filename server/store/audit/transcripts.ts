import { and, eq, gt, type SQL, sql } from 'drizzle-orm';
import {
  type Given,
  givenSchema,
  type Output,
  outputSchema,
  type TranscriptStore,
} from '../../core/ports/transcripts.js';
import type { Vault } from '../../core/services.js';
import type { Db } from '../engine/db.js';
import { transcripts } from '../schema/audit.js';

/** The name of a transcript's first part. Each of the others is named for its login and host. */
const GIVEN = 'given';

const bindingOf = (callId: string, part: string): string[] => ['transcript', callId, part];
const ofCall = (callId: string): SQL | undefined =>
  and(eq(transcripts.callId, callId), gt(transcripts.expiresAt, sql`now()`));

export async function hasTranscript(db: Db, callId: string): Promise<boolean> {
  return (await db.$count(transcripts, ofCall(callId))) > 0;
}

export async function readTranscript(
  db: Db,
  vault: Vault,
  callId: string,
): Promise<(Given & { hosts: Output[]; expiresAt: Date }) | undefined> {
  const rows = await db.select().from(transcripts).where(ofCall(callId)).orderBy(transcripts.part);
  const open = ({ sealed, part }: (typeof rows)[number]): unknown =>
    JSON.parse(vault.open(sealed, bindingOf(callId, part)).toString());
  const given = rows.find(({ part }) => part === GIVEN);
  const hosts = rows.filter((row) => row !== given).map((row) => outputSchema.parse(open(row)));
  return given && { ...givenSchema.parse(open(given)), hosts, expiresAt: given.expiresAt };
}

/** Makes a lower number of days hold for the transcripts that exist, too. */
export async function shortenTranscripts(db: Db, days: number): Promise<void> {
  const limit = sql`${transcripts.begunAt} + ${days} * interval '1 day'`;
  await db.update(transcripts).set({ expiresAt: limit }).where(gt(transcripts.expiresAt, limit));
}

export function createTranscriptStore(db: Db, vault: Vault): TranscriptStore {
  const partOf = (
    callId: string,
    part: string,
    content: Given | Output,
  ): { callId: string; part: string; sealed: Uint8Array } => ({
    callId,
    part,
    sealed: vault.seal(JSON.stringify(content), bindingOf(callId, part)),
  });
  return {
    async begin(callId, given, days) {
      await db
        .insert(transcripts)
        .values({ ...partOf(callId, GIVEN, given), expiresAt: sql`now() + ${days} * interval '1 day'` });
    },
    has: (callId) => hasTranscript(db, callId),
    async add(callId, output) {
      const { begunAt, expiresAt } = transcripts;
      const [times] = await db.select({ begunAt, expiresAt }).from(transcripts).where(ofCall(callId)).limit(1);
      if (!times) return;
      const part = partOf(callId, `${output.login}@${output.host}`, output);
      await db
        .insert(transcripts)
        .values({ ...part, ...times })
        .onConflictDoNothing();
    },
  };
}
