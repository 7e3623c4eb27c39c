import { vi } from 'vitest';
import { redactField } from '../../../server/calls/redact.ts';
import { setUpHttp } from '../../../server/service/drivers/http.ts';
import { openFoundation } from '../../../server/service/foundation.ts';
import { setUpSecrets } from '../../../server/service/secrets.ts';
import { createServices } from '../../../server/service/services.ts';
import { readConfig } from '../../../server/settings/config.ts';
import { createTeam } from '../../../server/team/team.ts';

/** Runs operations as a signed-in member, on a running server's Postgres. The admin API opens to admins only. */
export async function openTeam(reacher) {
  for (const [name, value] of Object.entries({ ...reacher.env, REACHER_DATA_DIR: reacher.dir }))
    vi.stubEnv(name, value);
  const services = createServices(await openFoundation(readConfig(), console), reacher.url);
  vi.unstubAllEnvs();
  const secretsOf = setUpSecrets(services);
  const team = createTeam({
    ...services,
    secretsOf,
    hide: redactField,
    reach: { http: setUpHttp(services, secretsOf) },
  });
  return {
    async run({ email }, operation, input) {
      const member = (await reacher.api('GET', '/members')).find((it) => it.email === email);
      return team.run({ via: 'console', member }, operation, input);
    },
    close: () => Promise.all([services.agents.close(), services.store.close()]),
  };
}
