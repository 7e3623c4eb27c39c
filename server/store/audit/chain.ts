import { createHmac } from 'node:crypto';
import { desc, eq } from 'drizzle-orm';
import type { AuditEntry } from '../../core/audit.js';
import type { Db } from '../engine/db.js';
import { audit } from '../schema/audit.js';
import { wordsOfEntry } from './words.js';

export type StoredRow = typeof audit.$inferSelect;
/** A row before the store has given it an id. */
export type AuditRow = Omit<StoredRow, 'id'>;
export type Head = Pick<AuditRow, 'chain' | 'seq' | 'hash'>;

/** This chain holds administrative changes, and the opening of every other chain, so that none can vanish whole. */
export const TEAM_CHAIN = 'team';
export const OPENING = 'chain.open';

/** An entry of a B-tree holds 2,704 bytes, and one that is longer would cost its whole batch. */
const MAX_NAME_CHARS = 300;
const MAX_RULE_CHARS = 2_000;
/** Room for every host of a fan-out. */
const MAX_TARGET_CHARS = 65_536;

/** The order of these is part of the stored format. */
const HASHED = [
  'chain',
  'seq',
  'at',
  'kind',
  'action',
  'callId',
  'member',
  'client',
  'target',
  'tags',
  'verdict',
  'rule',
  'outcome',
  'durationMs',
  'detail',
  'words',
] as const satisfies (keyof AuditRow)[];

export async function headOf(db: Db, chain: string): Promise<Head> {
  const [head] = await db
    .select({ chain: audit.chain, seq: audit.seq, hash: audit.hash })
    .from(audit)
    .where(eq(audit.chain, chain))
    .orderBy(desc(audit.seq))
    .limit(1);
  return head ?? startOf(chain);
}

/** What comes before a chain's first row. */
export function startOf(chain: string): Head {
  return { chain, seq: 0, hash: '' };
}

/** Only inside a change (see `inChange`), whose lock makes the team's chain one line. */
export async function appendToTeamChain(tx: Db, key: Uint8Array, entry: AuditEntry): Promise<void> {
  await tx.insert(audit).values(nextRow(key, await headOf(tx, TEAM_CHAIN), entry));
}

/** The row that follows `head` in its chain. */
export function nextRow(key: Uint8Array, head: Head, entry: AuditEntry): AuditRow {
  const at = entry.at ?? new Date();
  const row: AuditRow = {
    chain: head.chain,
    seq: head.seq + 1,
    at,
    kind: entry.kind,
    action: storable(entry.action, MAX_NAME_CHARS) ?? '',
    callId: storable(entry.callId, MAX_NAME_CHARS),
    member: storable(entry.member, MAX_NAME_CHARS),
    client: storable(entry.client, MAX_NAME_CHARS),
    target: storable(entry.target, MAX_TARGET_CHARS),
    tags: storable(entry.tags, MAX_TARGET_CHARS),
    verdict: entry.verdict ?? null,
    rule: storable(entry.rule, MAX_RULE_CHARS),
    outcome: entry.outcome ?? null,
    durationMs: entry.durationMs ?? null,
    detail: entry.detail ? JSON.stringify(entry.detail) : null,
    words: entry.kind === 'outcome' ? null : wordsOfEntry(entry, at),
    hash: '',
  };
  row.hash = hashRow(key, head.hash, row);
  return row;
}

export function hashRow(key: Uint8Array, previousHash: string, row: Omit<AuditRow, 'hash'>): string {
  const fields = JSON.stringify(HASHED.map((name) => row[name]));
  return createHmac('sha256', key).update(previousHash).update(fields).digest('base64url');
}

/** Postgres refuses NUL and rewrites a lone surrogate; either would cost a whole batch, or its hash. */
function storable(text: string | undefined, maxChars: number): string | null {
  return text?.slice(0, maxChars).replaceAll('\0', '\ufffd').toWellFormed() ?? null;
}
