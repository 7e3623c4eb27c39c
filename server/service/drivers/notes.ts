import type { SecretsOf } from '../../core/call.js';
import type { Drivers } from '../../core/ports/index.js';
import type { Notebook } from '../../core/ports/notes.js';
import { createGists } from '../../reach/github/gists.js';
import type { HttpClient } from '../../reach/http/client.js';
import { createNotesDriver } from '../../reach/notes/driver.js';
import { createNoteLeases } from '../../store/leases.js';
import { readSwitches } from '../../store/switches.js';
import type { Services } from '../services.js';

export function setUpNotes(
  services: Services,
  client: HttpClient,
  notebook: Notebook,
  secretsOf: SecretsOf,
): Drivers['notes'] {
  const { config, db, publicUrl, log } = services;
  return createNotesDriver({
    notebook,
    secretsOf,
    gists: createGists({
      apiUrl: config.GITHUB_API_URL,
      client,
      publicUrl,
      log,
      leases: createNoteLeases(db),
    }),
    sharedWritesAsk: async () => (await readSwitches(db)).askSharedNotes,
  });
}
