import { openCall } from '../../calls/open-call.js';
import type { SecretsOf } from '../../core/call.js';
import type { RelayOf } from '../../reach/http/dispatchers.js';
import { createHttpDriver } from '../../reach/http/driver.js';
import { createRenewals } from '../../store/renewals.js';
import type { Services } from '../services.js';

export function setUpHttp(
  services: Services,
  secretsOf: SecretsOf,
  relayOf: RelayOf,
): ReturnType<typeof createHttpDriver> {
  const { agents, vault, db, ownerSecrets, publicUrl, config, createLimiter, files, budget } = services;
  return createHttpDriver({
    agents,
    relayOf,
    guard: services.guard,
    vault,
    ownerSecrets,
    publicUrl,
    files,
    renewals: createRenewals(db),
    openCall: (access) => openCall(access, { progress() {} }, { dryRun: config.DRY_RUN, budget, secretsOf }),
    probes: createLimiter({ name: 'connection-tests', what: 'connection tests', points: 30, seconds: 60 }),
  });
}
