import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { messageOf, ReacherError } from '../../core/errors.js';
import { type Checkup, type Finding, fail, type Observation, ok, skip } from '../../core/finding.js';
import { createAgents } from '../../net/agents.js';
import { createGuard } from '../../net/guard.js';
import type { Config } from '../../settings/config.js';
import { refuseConflicts } from '../../settings/conflicts.js';
import type { Store } from '../../store/engine/db.js';
import { createLog } from '../log.js';
import { readOwnerKey } from '../owner-key.js';
import { openStore } from '../store.js';
import { checkParts } from './parts.js';
import { settingsInUse } from './running.js';

/** Checks what `reacher serve` would meet if it were started here, with these settings. */
export async function checkStopped(readConfig: () => Config): Promise<Checkup> {
  let config: Config;
  try {
    config = readConfig();
    refuseConflicts(config);
    if (config.SSH_KEY_PATH) await readOwnerKey(config.SSH_KEY_PATH, 'owner');
  } catch (error) {
    if (!(error instanceof ReacherError)) throw error;
    return { findings: [{ check: 'settings', ...fail(error.message, error.hint ?? 'Correct it, and check again.') }] };
  }
  const findings = [
    settingsInUse(config),
    { check: 'port', ...(await checkPort(config)) },
    ...(await checkOwnParts(config)),
    { check: 'connections', ...skip('Only the running service can test them') },
  ];
  return { publicUrl: config.PUBLIC_URL, findings };
}

async function checkPort({ HOST, PORT }: Config): Promise<Observation> {
  const server = createServer();
  try {
    await once(server.listen(PORT, HOST), 'listening');
    return ok(`Port ${PORT} is free on ${HOST}`);
  } catch (cause) {
    const fix =
      'Change HOST or PORT, or stop what listens there. If that is Reacher, give the CLI its REACHER_DATA_DIR.';
    return fail(messageOf(cause), fix);
  } finally {
    server.close();
  }
}

async function checkOwnParts(config: Config): Promise<Finding[]> {
  const guard = createGuard(config.PUBLIC_URL ?? `http://localhost:${config.PORT}`, config.network);
  const agents = createAgents(guard);
  // Opening an embedded database that is not there would make one.
  const exists = config.DATABASE_URL || existsSync(join(config.REACHER_DATA_DIR, 'db'));
  const opening: Promise<Store> | undefined = exists ? openStore(config, createLog(config)) : undefined;
  try {
    return await checkParts({ config, guard, agents }, opening);
  } finally {
    await agents.close();
    await (await opening?.catch(() => undefined))?.close();
  }
}
