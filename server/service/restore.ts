import type { Config } from '../settings/config.js';
import { restoreBackup } from '../store/engine/restore.js';
import { storedKeys } from '../store/keys.js';
import { createLog } from './log.js';
import { masterKeyOf, openStore } from './store.js';

/** Opens the store itself: a service could not start on it without first filling it with keys of its own. */
export async function restore(config: Config, file: string): Promise<number> {
  const store = await openStore(config, createLog(config));
  try {
    return await restoreBackup(
      store.patientDb,
      file,
      async (tx) => void masterKeyOf(config).open(await storedKeys(tx)),
    );
  } finally {
    await store.close();
  }
}
