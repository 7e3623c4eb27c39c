import type { Member } from '../core/member.js';
import type { Log, Vault } from '../core/services.js';
import type { Config } from '../settings/config.js';
import { type AuditWriter, createAuditWriter } from '../store/audit/writer.js';
import type { Store } from '../store/engine/db.js';
import { migrate } from '../store/engine/migrate.js';
import { ensureKeys } from '../store/keys.js';
import { ensureOwner } from '../team/people/owner.js';
import { generateKeyring, type Keyring, wrapKeyring } from '../vault/keyring.js';
import type { MasterKey } from '../vault/master-key.js';
import { createVault } from '../vault/seal.js';
import { masterKeyOf, openStore } from './store.js';

/** What must be in order before the service listens. */
export interface Foundation {
  config: Config;
  log: Log;
  store: Store;
  masterKey: MasterKey;
  keyring: Keyring;
  vault: Vault;
  audit: AuditWriter;
  owner: Member;
}

export async function openFoundation(config: Config, log: Log): Promise<Foundation> {
  if (config.unused.length > 0) log.warn({ settings: config.unused }, 'these settings have no effect');
  const store = await openStore(config, log);
  try {
    const { db } = store;
    await migrate(store.patientDb);
    const masterKey = masterKeyOf(config);
    const keyring = masterKey.open(await ensureKeys(db, () => wrapKeyring(masterKey.first(), generateKeyring())));
    const audit = createAuditWriter(db, keyring.audit);
    const owner = await ensureOwner(db, audit, config.REACHER_OWNER_EMAIL);
    return { config, log, store, masterKey, keyring, vault: createVault(keyring.data), audit, owner };
  } catch (error) {
    await store.close();
    throw error;
  }
}
