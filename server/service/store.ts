import { mkdirSync } from 'node:fs';
import type { Log } from '../core/services.js';
import { allAuthorities } from '../net/guard.js';
import type { Config } from '../settings/config.js';
import type { Store } from '../store/engine/db.js';
import { type MasterKey, masterKeyFromSettings, masterKeyInDirectory } from '../vault/master-key.js';

/** Loads only the engine in use: each costs memory. */
export async function openStore(config: Config, log: Log): Promise<Store> {
  const { DATABASE_URL: url, DATABASE_POOL_SIZE: poolSize, REACHER_DATA_DIR: dataDir } = config;
  const timeoutMs = config.DATABASE_TIMEOUT_SECONDS * 1000;
  const tls = { mode: config.variable('PGSSLMODE'), authorities: allAuthorities(config.network) };
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  return url
    ? (await import('../store/engine/postgres.js')).openPostgres({ url, tls, poolSize, timeoutMs, log })
    : (await import('../store/engine/embedded.js')).openEmbedded(dataDir, log);
}

export function masterKeyOf({
  REACHER_MASTER_KEY: key,
  REACHER_PREVIOUS_MASTER_KEY: previous,
  REACHER_DATA_DIR: dataDir,
}: Config): MasterKey {
  return key ? masterKeyFromSettings(key, previous) : masterKeyInDirectory(dataDir);
}
