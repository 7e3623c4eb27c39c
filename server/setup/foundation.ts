import { mkdirSync } from 'node:fs';
import type { Config } from '../config.js';
import type { Member } from '../core/member.js';
import type { Log, Vault } from '../core/services.js';
import { type AuditWriter, createAuditWriter } from '../store/audit-writer.js';
import type { Store } from '../store/db.js';
import { ensureKeys } from '../store/keys.js';
import { migrate } from '../store/migrate.js';
import { ensureOwner } from '../team/owner.js';
import { generateKeyring, type Keyring, openKeyring } from '../vault/keyring.js';
import { masterKeyFromFile } from '../vault/master-key.js';
import { createVault } from '../vault/seal.js';

/** What must be in order before the service listens. */
export interface Foundation {
  config: Config;
  log: Log;
  store: Store;
  keyring: Keyring;
  vault: Vault;
  audit: AuditWriter;
  owner: Member;
}

export async function openFoundation(config: Config, log: Log): Promise<Foundation> {
  const store = await openStore(config, log);
  try {
    const { db } = store;
    await migrate(db);
    const masterKey = (create: boolean): Buffer =>
      config.REACHER_MASTER_KEY ?? masterKeyFromFile(config.REACHER_DATA_DIR, { create });
    const wrapped = await ensureKeys(db, () => generateKeyring(masterKey(true)));
    const keyring = openKeyring(masterKey(false), wrapped);
    const audit = createAuditWriter(db, keyring.audit);
    const owner = await ensureOwner(db, audit, config.REACHER_OWNER_EMAIL);
    return { config, log, store, keyring, vault: createVault(keyring.data), audit, owner };
  } catch (error) {
    await store.close();
    throw error;
  }
}

/** Loads only the engine in use: each costs memory. */
async function openStore({ DATABASE_URL, REACHER_DATA_DIR }: Config, log: Log): Promise<Store> {
  mkdirSync(REACHER_DATA_DIR, { recursive: true, mode: 0o700 });
  return DATABASE_URL
    ? (await import('../store/postgres.js')).openPostgres(DATABASE_URL, log)
    : (await import('../store/embedded.js')).openEmbedded(REACHER_DATA_DIR);
}
