import { ReacherError } from '../../core/errors.js';
import type { Db } from '../engine/db.js';
import { type Head, OPENING, TEAM_CHAIN } from './chain.js';
import { chainNames, flawOf, floorOf, latestPruning, type Pruning, rowsOf } from './walk.js';

const MAX_BREAKS = 100;
const ATTEMPTS = 3;

export interface Verification {
  ok: boolean;
  rows: number;
  chains: number;
  /** The first hundred. `id` is that of the row at fault, where there is one. */
  breaks: { chain: string; seq: number; id?: number; problem: string }[];
}

/** Checks every chain, and that each still reaches its head in `checkpoint`. */
export async function verifyChains(db: Db, key: Uint8Array, checkpoint: readonly Head[] = []): Promise<Verification> {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const pruning = await latestPruning(db, key);
    const verification = await verifyFrom(db, key, pruning, new Map(checkpoint.map((head) => [head.chain, head])));
    // Rows that were pruned during the walk look removed.
    if (verification.ok || (await latestPruning(db, key)).seq === pruning.seq) return verification;
  }
  throw new ReacherError('busy', 'The audit log is being pruned', { hint: 'Verify it again in a few minutes.' });
}

async function verifyFrom(
  db: Db,
  key: Uint8Array,
  pruning: Pruning,
  checkpoint: Map<string, Head>,
): Promise<Verification> {
  const breaks: Verification['breaks'] = [];
  const opened = new Set([TEAM_CHAIN, ...pruning.floors.keys()]);
  const heads = new Map<string, Head & { id?: number }>();
  let rows = 0;

  function report({ chain, seq, id }: Head & { id?: number }, problem: string): void {
    if (breaks.length < MAX_BREAKS) breaks.push({ chain, seq, id, problem });
  }

  /** Goes on from where it last stopped in this chain. */
  async function walk(chain: string): Promise<void> {
    let head: Head & { id?: number } = heads.get(chain) ?? floorOf(pruning, chain);
    const saved = checkpoint.get(chain);
    for await (const row of rowsOf(db, chain, head.id === undefined ? undefined : { seq: head.seq, id: head.id })) {
      const flaw = flawOf(key, head, row);
      if (flaw) report(row, flaw);
      else if (saved?.seq === row.seq && saved.hash !== row.hash) report(row, 'This is not the row in the checkpoint');
      if (chain === TEAM_CHAIN && row.kind === 'chain' && row.action === OPENING && row.target) opened.add(row.target);
      if (row.seq > head.seq) head = { chain, seq: row.seq, hash: row.hash, id: row.id };
      rows++;
    }
    heads.set(chain, head);
  }

  // The team's chain is read first, for the chains that must exist, and again last, for those opened meanwhile.
  await walk(TEAM_CHAIN);
  const chains = new Set([...opened, ...checkpoint.keys(), ...(await chainNames(db))]);
  for (const chain of chains) if (chain !== TEAM_CHAIN) await walk(chain);
  await walk(TEAM_CHAIN);

  for (const [chain, head] of heads) {
    const cut = (checkpoint.get(chain)?.seq ?? 0) - head.seq;
    if (head.seq === 0) report(head, 'This whole chain was removed');
    else if (cut > 0) report(head, `The tail was cut: the checkpoint has ${cut} more after this row`);
    else if (!opened.has(chain)) report(head, "This chain's opening was removed from the team's chain");
  }
  return { ok: breaks.length === 0, rows, chains: heads.size, breaks };
}
