import type { AuditEntry, AuditLog } from '../core/audit.js';
import type { Log } from '../core/services.js';

const WINDOW_MS = 60_000;
const ROWS_PER_WINDOW = 10;

interface Flood {
  refused: number;
  since: Date;
  timer: NodeJS.Timeout;
}

export interface Floods {
  /** Counts a row that the rate limit caused, and says whether the count stands in for it. */
  absorbs(entry: AuditEntry): boolean;
  /** Records the counts so far. */
  close(): Promise<void>;
}

/**
 * The rate limit bounds a member's rows in the audit log, except for the refusals of the limit itself. Of those, the
 * first few in a minute get their own rows, and the rest share one that counts them.
 */
export function createFloods(audit: AuditLog, log: Log): Floods {
  const floods = new Map<string, Flood>();

  function begin(member: string): Flood {
    const flood = { refused: 0, since: new Date(), timer: setTimeout(() => end(member, flood), WINDOW_MS).unref() };
    floods.set(member, flood);
    return flood;
  }

  async function end(member: string, { refused, since, timer }: Flood): Promise<void> {
    clearTimeout(timer);
    floods.delete(member);
    if (refused <= ROWS_PER_WINDOW) return;
    const detail = { code: 'rate_limited', calls: refused - ROWS_PER_WINDOW, since: since.toISOString() };
    await audit
      .append({ kind: 'call', action: 'calls.rate_limited', member, outcome: 'refused', detail })
      .catch((err: unknown) => log.error({ err, ...detail }, 'refused calls could not be recorded'));
  }

  return {
    absorbs(entry) {
      if (!entry.member || !isOverLimit(entry)) return false;
      const flood = floods.get(entry.member) ?? begin(entry.member);
      return ++flood.refused > ROWS_PER_WINDOW;
    },
    async close() {
      await Promise.all([...floods].map(([member, flood]) => end(member, flood)));
    },
  };
}

/** A call that has a verdict got past the limit on calls, so its `rate_limited` comes from some other limit. */
function isOverLimit({ kind, verdict, detail }: AuditEntry): boolean {
  return kind === 'call' && verdict === undefined && detail?.code === 'rate_limited';
}
