import { openCall } from '../../calls/open-call.js';
import type { HttpDriver } from '../../core/ports/http.js';
import { createHttpClient, type HttpClient } from '../../reach/http/client.js';
import { createConnector } from '../../reach/http/connect.js';
import { createDeliver } from '../../reach/http/deliver.js';
import { createHttpDriver } from '../../reach/http/driver.js';
import { createRenewer } from '../../reach/http/renewal.js';
import { createSigners } from '../../reach/http/signer.js';
import { createRenewals } from '../../store/renewals.js';
import type { Services } from '../services.js';

export function setUpHttp(services: Services): { client: HttpClient; driver: HttpDriver } {
  const { agents, vault, db, ownerSecrets, publicUrl, config, createLimiter } = services;
  const renew = createRenewer({ agents, vault, renewals: createRenewals(db), publicUrl });
  const client = createHttpClient({
    deliver: createDeliver(agents, renew),
    findSigner: createSigners(vault, ownerSecrets),
    publicUrl,
  });
  const driver = createHttpDriver({
    client,
    connector: createConnector({ agents, vault, publicUrl }),
    openCall: (access) => openCall(access, { progress() {} }, config.DRY_RUN),
    probes: createLimiter({ name: 'connection-tests', what: 'connection tests', points: 30, seconds: 60 }),
  });
  return { client, driver };
}
