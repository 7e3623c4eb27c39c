import type { Drivers } from '../../core/ports/index.js';
import { createGithubDriver } from '../../reach/github/driver.js';
import { createStoredSecrets } from '../../reach/github/stored-secrets.js';
import type { HttpClient } from '../../reach/http/client.js';
import type { PrivateKey } from '../../reach/ssh/private-key.js';
import { createNoteLeases } from '../../store/leases.js';
import type { Services } from '../services.js';

export function setUpGithub(
  services: Services,
  client: HttpClient,
  ownerKey: PrivateKey | undefined,
): Drivers['github'] {
  const { config, db, vault, agents, ownerSecrets, publicUrl, log } = services;
  const fromSettings = [
    ...[...ownerSecrets.values()].flatMap((secrets) => Object.values(secrets)),
    config.TAILSCALE_API_KEY,
    config.TAILSCALE_OAUTH_CLIENT_SECRET,
    config.MCP_SECRET,
  ].filter((secret) => secret !== undefined);
  return createGithubDriver({
    apiUrl: config.GITHUB_API_URL,
    client,
    agents,
    publicUrl,
    log,
    leases: createNoteLeases(db),
    storedSecrets: createStoredSecrets(vault, fromSettings, ownerKey?.scrubber),
  });
}
