import { randomBytes } from 'node:crypto';
import type { Premise } from '../../core/access.js';
import type { AuditEntry, CallLog } from '../../core/audit.js';
import { inBatches } from '../engine/batches.js';
import type { Db } from '../engine/db.js';
import { inChange } from '../engine/revision.js';
import { audit } from '../schema/audit.js';
import { type AuditRow, appendToTeamChain, type Head, headOf, nextRow, OPENING, startOf } from './chain.js';
import { prepareInsert } from './insert.js';

const LINGER_MS = 10;

/** The name is short, because every row and an index hold it. */
const newChainName = (): string => randomBytes(7).toString('hex');

interface Queued {
  entry: AuditEntry;
  premise?: Premise;
}

export interface AuditWriter extends CallLog {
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
  let chain = newChainName();
  let head: Head | undefined;
  let newest: Promise<unknown> | undefined;

  const appendIn = (tx: Db, entry: AuditEntry): Promise<void> => appendToTeamChain(tx, key, entry);

  /** Reads the head from the store, which also settles whether an insert that failed on the way had committed. */
  function findHead(): Promise<Head> {
    return inChange(db, async (tx) => {
      const stored = await headOf(tx, chain);
      if (stored.seq > 0) return stored;
      // The chain has no rows. They may all have been pruned, so its name cannot start again from the first.
      chain = newChainName();
      const opening: AuditEntry = { kind: 'chain', action: OPENING, target: chain, outcome: 'ok' };
      const first = nextRow(key, startOf(chain), opening);
      await appendIn(tx, opening);
      await tx.insert(audit).values(first);
      return first;
    });
  }

  /** Each row's hash covers the one before it, so one premise that fails keeps out all the rows that have one. */
  async function write(batch: Queued[]): Promise<boolean> {
    const start = head ?? (await findHead());
    const rows: AuditRow[] = [];
    for (const { entry } of batch) rows.push(nextRow(key, rows.at(-1) ?? start, entry));
    head = undefined;
    const written = await insert(rows, [...new Set(batch.flatMap(({ premise }) => premise ?? []))]);
    head = written ? rows.at(-1) : start;
    const others = written ? [] : batch.filter(({ premise }) => !premise);
    if (others.length > 0) await write(others);
    return written;
  }

  const batched = inBatches(write);
  const lingering: (() => void)[] = [];
  let timer: NodeJS.Timeout | undefined;

  function enqueue(queued: Queued): Promise<boolean> {
    const written = batched(queued);
    newest = written;
    return written;
  }

  function release(): void {
    clearTimeout(timer);
    for (const go of lingering.splice(0)) go();
  }

  return {
    appendIn,
    async append(entry) {
      if (!entry.lingers) {
        release();
        await enqueue({ entry });
        return;
      }
      if (lingering.length === 0) timer = setTimeout(release, LINGER_MS);
      await new Promise((resolve) => lingering.push(() => resolve(enqueue({ entry }))));
    },
    appendIf(entry, premise) {
      release();
      return enqueue({ entry, premise });
    },
    async flush() {
      release();
      // Rows settle in order. Under steady load the queue itself is never empty.
      await newest?.catch(() => {});
    },
  };
}
