import { createHmac } from 'node:crypto';
import { desc, eq } from 'drizzle-orm';
import type { AuditEntry } from '../core/audit.js';
import type { Db } from './db.js';
import { audit } from './schema/audit.js';

export type AuditRow = Omit<typeof audit.$inferSelect, 'id'>;
export type Head = Pick<AuditRow, 'chain' | 'seq' | 'hash'>;

/** Administrative changes, and the opening of every other chain, so that none can vanish whole. */
export const TEAM_CHAIN = 'team';

const MAX_FIELD_CHARS = 2_000;

export async function headOf(db: Db, chain: string): Promise<Head> {
  const [head] = await db
    .select({ chain: audit.chain, seq: audit.seq, hash: audit.hash })
    .from(audit)
    .where(eq(audit.chain, chain))
    .orderBy(desc(audit.seq))
    .limit(1);
  return head ?? { chain, seq: 0, hash: '' };
}

/** Only inside a change (see `inChange`), whose lock makes the team's chain one line. */
export async function appendToTeamChain(tx: Db, key: Uint8Array, entry: AuditEntry): Promise<void> {
  await tx.insert(audit).values(nextRow(key, await headOf(tx, TEAM_CHAIN), entry));
}

/** The row that follows `head` in its chain. */
export function nextRow(key: Uint8Array, head: Head, entry: AuditEntry): AuditRow {
  const row = {
    chain: head.chain,
    seq: head.seq + 1,
    at: new Date(),
    kind: entry.kind,
    action: storable(entry.action) ?? '',
    callId: entry.callId ?? null,
    member: storable(entry.member),
    client: storable(entry.client),
    target: storable(entry.target),
    verdict: entry.verdict ?? null,
    rule: storable(entry.rule),
    outcome: entry.outcome ?? null,
    durationMs: entry.durationMs ?? null,
    detail: entry.detail ? JSON.stringify(entry.detail) : null,
  };
  return { ...row, hash: hashRow(key, head.hash, row) };
}

/** The order of these fields is part of the stored format. */
export function hashRow(key: Uint8Array, previousHash: string, row: Omit<AuditRow, 'hash'>): string {
  const { chain, seq, at, kind, action, callId, member, client, target, verdict, rule, outcome, durationMs, detail } =
    row;
  const fields = [
    chain,
    seq,
    at,
    kind,
    action,
    callId,
    member,
    client,
    target,
    verdict,
    rule,
    outcome,
    durationMs,
    detail,
  ];
  return createHmac('sha256', key).update(previousHash).update(JSON.stringify(fields)).digest('base64url');
}

/** Postgres refuses NUL and rewrites a lone surrogate; either would cost a whole batch, or its hash. */
function storable(text: string | undefined): string | null {
  return text?.slice(0, MAX_FIELD_CHARS).replaceAll('\0', '\ufffd').toWellFormed() ?? null;
}
