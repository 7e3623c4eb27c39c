import { setImmediate as nextTurn } from 'node:timers/promises';
import { and, desc, eq, gt, gte, min, sql } from 'drizzle-orm';
import { z } from 'zod';
import { type Db, only } from '../engine/db.js';
import { audit } from '../schema/audit.js';
import { type Head, hashRow, headOf, type StoredRow, startOf, TEAM_CHAIN } from './chain.js';

export const PRUNING = 'audit.prune';
const PAGE_ROWS = 500;

const pruningSchema = z.object({ floors: z.record(z.string(), z.object({ seq: z.number(), hash: z.string() })) });

/** The latest pruning's row, which says where every chain known to it now begins. */
export interface Pruning {
  /** 0 while nothing has been pruned. */
  seq: number;
  /** Whether it was written with the key. If not, it has no floors. */
  genuine: boolean;
  floors: Map<string, Head>;
}

export async function latestPruning(db: Db, key: Uint8Array): Promise<Pruning> {
  const [row] = await db
    .select()
    .from(audit)
    .where(and(eq(audit.chain, TEAM_CHAIN), eq(audit.kind, 'chain'), eq(audit.action, PRUNING)))
    .orderBy(desc(audit.seq))
    .limit(1);
  if (!row) return { seq: 0, genuine: true, floors: new Map() };
  const floors = floorsOf(row);
  const [stored] = await db
    .select({ hash: audit.hash })
    .from(audit)
    .where(and(eq(audit.chain, TEAM_CHAIN), eq(audit.seq, row.seq - 1)));
  const genuine = hashRow(key, (stored ?? floors.get(TEAM_CHAIN))?.hash ?? '', row) === row.hash;
  return { seq: row.seq, genuine, floors: genuine ? floors : new Map() };
}

function floorsOf({ detail }: StoredRow): Map<string, Head> {
  try {
    const { floors } = pruningSchema.parse(JSON.parse(detail ?? ''));
    return new Map(Object.entries(floors).map(([chain, floor]) => [chain, { chain, ...floor }]));
  } catch {
    return new Map();
  }
}

export function floorOf({ floors }: Pruning, chain: string): Head {
  return floors.get(chain) ?? startOf(chain);
}

/** The chains that have a row, each found by one step through the index. */
export async function chainNames(db: Db): Promise<string[]> {
  const names: string[] = [];
  for (let last: string | undefined; ; ) {
    const later = last === undefined ? undefined : gt(audit.chain, last);
    const { name } = only(
      await db
        .select({ name: min(audit.chain) })
        .from(audit)
        .where(later),
    );
    if (name === null) return names;
    names.push(name);
    last = name;
  }
}

export async function allHeads(db: Db): Promise<Head[]> {
  const heads: Head[] = [];
  for (const chain of await chainNames(db)) heads.push(await headOf(db, chain));
  return heads;
}

/** A chain's rows in order, a page at a time and in no transaction, so that calls go on meanwhile. */
export async function* rowsOf(db: Db, chain: string, after?: Pick<StoredRow, 'seq' | 'id'>): AsyncGenerator<StoredRow> {
  for (let last = after; ; ) {
    // With the id, so that a repeated seq is seen even if the unique index was dropped.
    const later = last && and(gte(audit.seq, last.seq), sql`(${audit.seq}, ${audit.id}) > (${last.seq}, ${last.id})`);
    const rows = await db
      .select()
      .from(audit)
      .where(and(eq(audit.chain, chain), later))
      .orderBy(audit.seq, audit.id)
      .limit(PAGE_ROWS);
    yield* rows;
    if (rows.length < PAGE_ROWS) return;
    last = rows.at(-1);
    // The embedded store answers without ever leaving the event loop.
    await nextTurn();
  }
}

/** Why `row` cannot be the one after `previous`, if it cannot. */
export function flawOf(key: Uint8Array, previous: Head & { id?: number }, row: StoredRow): string | undefined {
  const missing = row.seq - previous.seq - 1;
  if (missing > 0)
    return `${missing === 1 ? 'The row' : `The ${missing} rows`} before this one ${missing === 1 ? 'was' : 'were'} removed`;
  if (missing < 0) return 'This row was added: its place is taken, or was pruned';
  if (hashRow(key, previous.hash, row) !== row.hash) return 'This row was edited, moved or forged';
  return previous.id !== undefined && previous.id >= row.id ? 'This row was reordered' : undefined;
}
