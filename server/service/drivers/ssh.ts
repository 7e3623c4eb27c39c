import { readFile } from 'node:fs/promises';
import { messageOf, ReacherError } from '../../core/errors.js';
import type { SshDriver } from '../../core/ports/ssh.js';
import type { DeviceDirectory } from '../../core/ports/tailnet.js';
import { mayReachHost } from '../../policy/host.js';
import { createAccounts } from '../../reach/ssh/accounts.js';
import { createSshDriver } from '../../reach/ssh/driver.js';
import { createJobKeeper } from '../../reach/ssh/job-keeper.js';
import { createMachines } from '../../reach/ssh/machines.js';
import { createMemberKeys } from '../../reach/ssh/member-keys.js';
import { createPool } from '../../reach/ssh/pool.js';
import { type PrivateKey, parsePrivateKey } from '../../reach/ssh/private-key.js';
import { createRunner } from '../../reach/ssh/runner.js';
import { createConnect } from '../../reach/ssh/transport.js';
import { createPinStore } from '../../store/host-keys.js';
import { createJobStore } from '../../store/jobs.js';
import { ensureSshKey, storedSshKey } from '../../store/ssh-keys.js';
import type { Services } from '../services.js';

export function setUpSsh(services: Services, directory: DeviceDirectory, ownerKey: PrivateKey | undefined): SshDriver {
  const { config, db, vault, audit, guard, log } = services;
  const keysOf = createMemberKeys({
    vault,
    ownerKey,
    stored: (memberId) => storedSshKey(db, memberId),
    ensure: (key) => ensureSshKey(db, key),
  });
  const machines = createMachines({
    directory,
    defaultLogin: config.SSH_DEFAULT_USER,
    devicePort: config.SSH_TAILNET_PORT,
  });
  const pins = createPinStore(db, audit);
  const connect = createConnect({ guard, pins, proxy: config.TS_SOCKS5_SERVER });
  const pool = createPool(connect, pins);
  const store = createJobStore(db, vault, audit);
  const keeper = createJobKeeper(store, log);
  const driver = createSshDriver({
    machines,
    accounts: createAccounts(machines, mayReachHost),
    keysOf,
    connect,
    runner: createRunner({ pool, store, keeper, log }),
    store,
    allowedDirs: config.SSH_ALLOWED_DIRS,
  });
  return { ...driver, close: () => keeper.close().finally(pool.close) };
}

export async function readOwnerKey(path: string, email: string): Promise<PrivateKey> {
  try {
    return await parsePrivateKey(await readFile(path, 'utf8'), email, 'environment');
  } catch (error) {
    const hint = error instanceof ReacherError ? error.hint : undefined;
    throw new ReacherError('invalid_setting', `SSH_KEY_PATH: ${messageOf(error)}`, { hint });
  }
}
