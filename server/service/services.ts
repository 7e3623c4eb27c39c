import { createBudget } from '../calls/budget.js';
import { createFiles, type KeptFiles } from '../calls/kept/files.js';
import type { Environment } from '../core/access.js';
import type { Budget } from '../core/budget.js';
import type { OwnerSecrets } from '../core/credential.js';
import type { CreateLimiter } from '../core/services.js';
import { type Agents, createAgents } from '../net/agents.js';
import { createGuard, type Guard } from '../net/guard.js';
import { apiEnvironment } from '../settings/api-environment.js';
import { machineRules } from '../settings/machine-environment.js';
import { type AccessReader, createAccessReader } from '../store/access.js';
import type { Db } from '../store/engine/db.js';
import { createLimiter } from '../store/limiter.js';
import type { Foundation } from './foundation.js';

/** What the parts of the service are built from. Only service/ sees it whole; each part gets what it uses. */
export interface Services extends Foundation {
  db: Db;
  publicUrl: string;
  guard: Guard;
  agents: Agents;
  environment: Environment;
  ownerSecrets: OwnerSecrets;
  access: AccessReader;
  budget: Budget;
  files: KeptFiles;
  createLimiter: CreateLimiter;
}

export function createServices(foundation: Foundation, publicUrl: string): Services {
  const { config, owner, store } = foundation;
  const { secrets: ownerSecrets, ...apis } = apiEnvironment(config, owner);
  const environment = {
    ...apis,
    rules: [...apis.rules, ...machineRules(config, owner)],
    defaultLogin: config.SSH_DEFAULT_USER,
  };
  const guard = createGuard(publicUrl, config.network);
  const budget = createBudget();
  return {
    ...foundation,
    db: store.db,
    publicUrl,
    guard,
    agents: createAgents(guard),
    environment,
    ownerSecrets,
    access: createAccessReader(store.db, environment),
    budget,
    files: createFiles(store.db, foundation.vault, budget),
    createLimiter: (limit) => createLimiter(store.db, limit),
  };
}
