import { sql } from 'drizzle-orm';
import { systemCode } from '../../core/errors.js';
import type { Log } from '../../core/services.js';
import type { Db } from './db.js';

/** SQLSTATEs: disk_full, and read_only_sql_transaction, which is how managed servers meet a full disk. */
const REFUSES_WRITES = ['53100', '25006'];

export interface DiskWatch {
  /** Takes the driver's error for each statement that found the database unavailable. */
  saw(cause: unknown): void;
  takesWrites(db: Db): Promise<boolean>;
}

/** Reads go on working on a full disk. So once a write has been refused, only a write shows that all is well. */
export function watchDisk(log: Log): DiskWatch {
  let refused = false;
  return {
    saw(cause) {
      if (refused || !REFUSES_WRITES.includes(systemCode(cause) ?? '')) return;
      refused = true;
      log.error({ err: cause }, "the database's disk is full, or it is read-only");
    },
    async takesWrites(db) {
      if (!refused) return true;
      const probe = sql`create temporary table probe on commit drop as select generate_series(1, 30000)`;
      // Any other failure, such as a missing privilege, says nothing about the disk.
      refused = await db.execute(probe).then(
        () => false,
        (error: unknown) => systemCode(error) === 'unavailable',
      );
      if (!refused) log.info({}, 'the database takes writes again');
      return !refused;
    },
  };
}
