import type { Drivers } from '../core/ports/index.js';
import { createGithubDriver } from '../reach/github/driver.js';
import { createStoredSecrets } from '../reach/github/stored-secrets.js';
import type { HttpClient } from '../reach/http/client.js';
import { createNoteLeases } from '../store/note-leases.js';
import type { Services } from './services.js';
import { readOwnerKey } from './ssh.js';

export async function setUpGithub(services: Services, client: HttpClient): Promise<Drivers['github']> {
  const { config, db, vault, agents, ownerSecrets, decide, publicUrl, log, owner } = services;
  const ownerKey = config.SSH_KEY_PATH ? await readOwnerKey(config.SSH_KEY_PATH, owner.email) : undefined;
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
    decide,
    publicUrl,
    log,
    leases: createNoteLeases(db),
    storedSecrets: createStoredSecrets(vault, fromSettings, ownerKey?.scrubber),
  });
}
