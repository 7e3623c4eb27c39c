import type { Log } from '../../core/services.js';
import { DAY_MS, HOUR_MS } from '../../core/wall-clock.js';
import type { Db } from '../engine/db.js';
import { type Repeating, repeat } from '../engine/repeat.js';
import { pruneAudit } from './prune.js';

/** Prunes at start and every hour. The cutoff moves once a day, so most rounds find nothing and write nothing. */
export function startRetention(dependencies: { db: Db; key: Uint8Array; days: number; log: Log }): Repeating {
  const { db, key, days, log } = dependencies;

  async function prune(closing: AbortSignal): Promise<void> {
    const cutoff = new Date((Math.floor(Date.now() / DAY_MS) - days) * DAY_MS);
    while (!closing.aborted) {
      const { rows, broken } = await pruneAudit(db, key, cutoff);
      if (rows > 0) continue;
      if (broken.length > 0)
        log.error({ broken }, 'the audit log is not pruned past a break: run reacher audit verify');
      return;
    }
  }

  return repeat(HOUR_MS, prune, (err) => log.warn({ err }, 'the audit log was not pruned'));
}
