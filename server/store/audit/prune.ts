import { and, eq, lte } from 'drizzle-orm';
import type { Db } from '../engine/db.js';
import { inChange } from '../engine/revision.js';
import { audit } from '../schema/audit.js';
import { appendToTeamChain, type Head, OPENING, startOf, TEAM_CHAIN } from './chain.js';
import { chainNames, flawOf, floorOf, latestPruning, PRUNING, rowsOf } from './walk.js';

/** Administrative changes wait while a batch is deleted. */
const BATCH_ROWS = 20_000;

export interface Pruned {
  rows: number;
  /** The chains that are kept from a break onwards, as evidence. */
  broken: string[];
}

/**
 * Deletes one batch of the rows before `cutoff`, from the start of each chain, and records in the team's chain where
 * each now begins. It takes only rows that verify: otherwise backdating a row would have it removed with our key.
 */
export async function pruneAudit(db: Db, key: Uint8Array, cutoff: Date, batchRows = BATCH_ROWS): Promise<Pruned> {
  const pruning = await latestPruning(db, key);
  if (!pruning.genuine) return { rows: 0, broken: [TEAM_CHAIN] };
  const floors = new Map(pruning.floors);
  const pruned: Pruned = { rows: 0, broken: [] };

  for (const chain of await chainNames(db)) {
    let floor: Head & { id?: number } = floorOf(pruning, chain);
    if (pruned.rows === batchRows) break;
    for await (const row of rowsOf(db, chain)) {
      if (row.at >= cutoff || pruned.rows === batchRows) break;
      if (flawOf(key, floor, row)) {
        pruned.broken.push(chain);
        break;
      }
      // Once its opening is gone, only its floor says that a chain must exist.
      const opens = row.kind === 'chain' && row.action === OPENING && row.target;
      if (opens && !floors.has(opens)) floors.set(opens, startOf(opens));
      floor = row;
      floors.set(chain, row);
      pruned.rows++;
    }
  }
  if (pruned.rows === 0) return pruned;

  return inChange(db, async (tx) => {
    // Another replica got there first, and will go on.
    if ((await latestPruning(tx, key)).seq !== pruning.seq) return { ...pruned, rows: 0 };
    const recorded = Object.fromEntries([...floors].map(([chain, { seq, hash }]) => [chain, { seq, hash }]));
    const detail = { before: cutoff, rows: pruned.rows, floors: recorded };
    await appendToTeamChain(tx, key, { kind: 'chain', action: PRUNING, outcome: 'ok', detail });
    for (const { chain, seq } of floors.values()) {
      if (seq > floorOf(pruning, chain).seq)
        await tx.delete(audit).where(and(eq(audit.chain, chain), lte(audit.seq, seq)));
    }
    return pruned;
  });
}
