import { createFiles } from '../calls/kept/files.js';
import type { Environment } from '../core/access.js';
import type { OwnerSecrets } from '../core/credential.js';
import type { Files } from '../core/ports/files.js';
import type { CreateLimiter } from '../core/services.js';
import { type Agents, createAgents } from '../net/agents.js';
import { createGuard, type Guard } from '../net/guard.js';
import { apiEnvironment } from '../settings/api-environment.js';
import { machineRules } from '../settings/machine-environment.js';
import { type AccessReader, createAccessReader } from '../store/access.js';
import type { Db } from '../store/engine/db.js';
import { createLimiter } from '../store/limiter.js';
import type { Foundation } from './foundation.js';

/** What the parts of the service are built from. Only setup/ sees it whole; each part gets what it uses. */
export interface Services extends Foundation {
  db: Db;
  publicUrl: string;
  guard: Guard;
  agents: Agents;
  environment: Environment;
  ownerSecrets: OwnerSecrets;
  access: AccessReader;
  files: Files;
  createLimiter: CreateLimiter;
}

export function createServices(foundation: Foundation, publicUrl: string): Services {
  const { config, owner, log, store } = foundation;
  const { secrets: ownerSecrets, ...apis } = apiEnvironment(config, owner, log);
  const environment = { ...apis, rules: [...apis.rules, ...machineRules(config, owner)] };
  const guard = createGuard(publicUrl, config.network);
  return {
    ...foundation,
    db: store.db,
    publicUrl,
    guard,
    agents: createAgents(guard),
    environment,
    ownerSecrets,
    access: createAccessReader(store.db, environment),
    files: createFiles(store.db, foundation.vault),
    createLimiter: (limit) => createLimiter(store.db, limit),
  };
}
