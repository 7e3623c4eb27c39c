import type { Log } from '../core/services.js';
import { DAY_MS, HOUR_MS } from '../core/wall-clock.js';
import { pruneAudit } from './audit-prune.js';
import type { Db } from './db.js';

/** Prunes at start and every hour. The cutoff moves once a day, so most rounds find nothing and write nothing. */
export function startRetention(dependencies: { db: Db; key: Uint8Array; days: number; log: Log }): {
  close(): Promise<void>;
} {
  const { db, key, days, log } = dependencies;
  let closed = false;

  async function prune(): Promise<void> {
    const cutoff = new Date((Math.floor(Date.now() / DAY_MS) - days) * DAY_MS);
    while (!closed) {
      const { rows, broken } = await pruneAudit(db, key, cutoff);
      if (rows > 0) continue;
      if (broken.length > 0)
        log.error({ broken }, 'the audit log is not pruned past a break: run reacher audit verify');
      return;
    }
  }

  const round = (): Promise<void> => prune().catch((err: unknown) => log.warn({ err }, 'the audit log was not pruned'));
  let running = round();
  const timer = setInterval(() => {
    running = running.then(round);
  }, HOUR_MS).unref();

  return {
    async close() {
      closed = true;
      clearInterval(timer);
      await running;
    },
  };
}
