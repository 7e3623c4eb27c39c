import { randomUUID } from 'node:crypto';
import type { AuditEntry, AuditLog } from '../../core/audit.js';
import { inBatches } from '../engine/batches.js';
import type { Db } from '../engine/db.js';
import { inChange } from '../engine/revision.js';
import { audit } from '../schema/audit.js';
import { type AuditRow, appendToTeamChain, type Head, headOf, nextRow, OPENING, startOf } from './chain.js';
import { prepareInsert } from './insert.js';

const LINGER_MS = 10;

export interface AuditWriter extends AuditLog {
  /** Writes the row of a change inside that change's transaction (see `inChange`). */
  appendIn(tx: Db, entry: AuditEntry): Promise<void>;
  /** Resolves once every row appended so far is settled. */
  flush(): Promise<void>;
}

/**
 * Each process writes its own chain, so replicas never wait for each other. Rows that arrive while one insert is
 * under way share the next.
 */
export function createAuditWriter(db: Db, key: Uint8Array): AuditWriter {
  const insert = prepareInsert(db);
  let chain = randomUUID();
  let head: Head | undefined;
  let newest: Promise<void> | undefined;

  const appendIn = (tx: Db, entry: AuditEntry): Promise<void> => appendToTeamChain(tx, key, entry);

  /** Reads the head from the store, which also settles whether an insert that failed on the way had committed. */
  function findHead(): Promise<Head> {
    return inChange(db, async (tx) => {
      const stored = await headOf(tx, chain);
      if (stored.seq > 0) return stored;
      // Under a new name: the rows of the old one may all have been pruned.
      chain = randomUUID();
      const opening: AuditEntry = { kind: 'chain', action: OPENING, target: chain, outcome: 'ok' };
      const first = nextRow(key, startOf(chain), opening);
      await appendIn(tx, opening);
      await tx.insert(audit).values(first);
      return first;
    });
  }

  async function write(entries: AuditEntry[]): Promise<void> {
    const start = head ?? (await findHead());
    const rows: AuditRow[] = [];
    for (const entry of entries) rows.push(nextRow(key, rows.at(-1) ?? start, entry));
    head = undefined;
    await insert(rows);
    head = rows.at(-1);
  }

  const batched = inBatches(write);
  const lingering: (() => void)[] = [];
  let timer: NodeJS.Timeout | undefined;

  function enqueue(entry: AuditEntry): Promise<void> {
    newest = batched(entry);
    return newest;
  }

  function release(): void {
    clearTimeout(timer);
    for (const go of lingering.splice(0)) go();
  }

  return {
    appendIn,
    append(entry) {
      if (!entry.lingers) {
        release();
        return enqueue(entry);
      }
      if (lingering.length === 0) timer = setTimeout(release, LINGER_MS);
      return new Promise((resolve) => lingering.push(() => resolve(enqueue(entry))));
    },
    async flush() {
      release();
      // Rows settle in order. Under steady load the queue itself is never empty.
      await newest?.catch(() => {});
    },
  };
}
