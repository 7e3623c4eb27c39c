import type { Drivers } from '../../core/ports/index.js';
import { createGithubDriver } from '../../reach/github/driver.js';
import type { HttpClient } from '../../reach/http/client.js';
import { createNoteLeases } from '../../store/leases.js';
import type { Services } from '../services.js';

export function setUpGithub(services: Services, client: HttpClient): Drivers['github'] {
  const { config, db, agents, publicUrl, log } = services;
  return createGithubDriver({
    apiUrl: config.GITHUB_API_URL,
    client,
    agents,
    publicUrl,
    log,
    leases: createNoteLeases(db),
  });
}
