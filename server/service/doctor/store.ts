import { messageOf, ReacherError, systemCode } from '../../core/errors.js';
import { examine, type Finding, type Observation, ok, skip, warn } from '../../core/finding.js';
import type { Config } from '../../settings/config.js';
import type { Store } from '../../store/engine/db.js';
import { latestVersion, migrate } from '../../store/engine/migrate.js';
import { rehearse } from '../../store/engine/rehearse.js';
import { storedKeys } from '../../store/keys.js';
import { openKeyring, type WrappedKey } from '../../vault/keyring.js';
import { masterKeyOf } from '../store.js';

const FIX_POSTGRES = 'Check that Postgres is up, that DATABASE_URL is right, and that its user may create tables.';
const FIX_EMBEDDED = "Check the data directory's owner and free space, or restore a backup into a new one.";

/** The database and the master key. It writes nothing. */
export async function checkStore(config: Config, store: Promise<Store> | Store | undefined): Promise<Finding[]> {
  let keys: WrappedKey[] | undefined;
  const database = await examine('database', config.DATABASE_URL ? FIX_POSTGRES : FIX_EMBEDDED, async () => {
    if (!store) return skip(`The first start makes one in ${config.REACHER_DATA_DIR}`);
    try {
      const { db, engine } = await store;
      // Migrating up to nothing tells the version, and needs the rights that a start needs.
      const version = await db.transaction((tx) => rehearse(tx, () => migrate(tx, 0)));
      keys = version > 0 ? await storedKeys(db) : [];
      const what = engine === 'postgres' ? 'Postgres' : `The embedded database in ${config.REACHER_DATA_DIR}`;
      return ok(`${what} answers${version < latestVersion() ? '; the next start makes or migrates its tables' : ''}`);
    } catch (error) {
      throw error instanceof ReacherError && error.code !== 'unavailable' ? error : unusable(error);
    }
  });
  return [database, await examine('master key', 'Check REACHER_MASTER_KEY.', async () => checkKey(config, keys))];
}

/** With the innermost cause, which callers are spared and an admin needs. */
function unusable(error: unknown): ReacherError {
  if (error instanceof Error && error.cause) return unusable(error.cause);
  return new ReacherError('unavailable', `The database cannot be used: ${messageOf(error) || systemCode(error)}`);
}

function checkKey(config: Config, keys: WrappedKey[] | undefined): Observation {
  const { REACHER_MASTER_KEY: present, REACHER_PREVIOUS_MASTER_KEY: previous } = config;
  if (!keys) return skip('It is checked against the database');
  if (keys.length === 0) return skip('Nothing is sealed with it yet');
  masterKeyOf(config).open(keys);
  if (present && !openKeyring(present, keys)) {
    return warn('Only REACHER_PREVIOUS_MASTER_KEY opens the data', 'Finish the rotation: reacher key rotate');
  }
  if (present && previous) return warn('The previous key is no longer used', 'Remove REACHER_PREVIOUS_MASTER_KEY.');
  return ok('It opens the sealed data');
}
