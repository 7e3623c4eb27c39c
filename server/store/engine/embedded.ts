import { once } from 'node:events';
import { existsSync, renameSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { PGlite, type PGliteOptions, types } from '@electric-sql/pglite';
import { drizzle } from 'drizzle-orm/pglite';
import type { Log } from '../../core/services.js';
import type { Store } from './db.js';
import { lockDirectory } from './directory-lock.js';
import { guardDisk } from './embedded-disk.js';
import { syncAll, syncing, syncPath } from './embedded-sync.js';

/** PGlite's own conversions make a string for each byte, which takes a hundred times the value's size in memory. */
const BYTES_AS_HEX: PGliteOptions = {
  serializers: { [types.BYTEA]: (bytes: Uint8Array) => `\\x${Buffer.from(bytes).toString('hex')}` },
  parsers: { [types.BYTEA]: (text) => Buffer.from(text.slice(2), 'hex') },
};

/** The default method, `fdatasync`, does nothing in PGlite. */
const SETTINGS = ['fsync=on', 'wal_sync_method=fsync', 'max_wal_size=64MB', 'min_wal_size=32MB'];

export async function openEmbedded(dataDir: string, log: Log): Promise<Store> {
  const unlock = await lockDirectory(dataDir);
  try {
    const path = join(dataDir, 'db');
    if (!existsSync(path)) await create(path);
    const client = await start(path, log);
    // The logger is drizzle's one hook that runs before every statement, and whose errors it passes on as they are.
    const db = drizzle(client, { logger: { logQuery: guardDisk(client, path, log) } });
    // On a full disk this store refuses reads too, so there is nothing more to find out.
    const takesWrites = async (): Promise<boolean> => true;
    return { db, patientDb: db, engine: 'embedded', takesWrites, close: () => client.close().finally(unlock) };
  } catch (error) {
    unlock();
    throw error;
  }
}

async function start(path: string, log: Log): Promise<PGlite> {
  let panic: string | undefined;
  const client = await PGlite.create(path, {
    ...BYTES_AS_HEX,
    extensions: { syncing },
    startParams: [...PGlite.defaultStartParams, ...SETTINGS.flatMap((setting) => ['-c', setting])],
    onStderr(line) {
      panic = /\] PANIC: +(.*)/.exec(line)?.[1] ?? panic;
      return false;
    },
  });
  // After a panic PGlite would loop for ever. The next start recovers from its log, as any Postgres does.
  client.Module.onAbort = () => {
    log.error({ cause: panic }, 'the embedded database cannot go on, so Reacher stops');
    process.exit(1);
  };
  return client;
}

/** Making a database takes some 500 MB more than running one, and the end of a thread gives that back. */
const CREATE = `const { parentPort, workerData: { library, path } } = require('node:worker_threads');
require(library).PGlite.create(path).then((db) => db.close()).then(() => parentPort.postMessage('made'));`;

/** The database is made aside and then moved, so that a first start cut short leaves nothing half made. */
async function create(path: string): Promise<void> {
  const draft = `${path}.new`;
  rmSync(draft, { recursive: true, force: true });
  const workerData = { library: createRequire(import.meta.url).resolve('@electric-sql/pglite'), path: draft };
  const worker = new Worker(CREATE, { eval: true, execArgv: [], workerData });
  await once(worker, 'message').finally(() => worker.terminate());
  syncAll(draft);
  renameSync(draft, path);
  syncPath(dirname(path));
}
