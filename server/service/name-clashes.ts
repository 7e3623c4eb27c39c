import { ReacherError } from '../core/errors.js';
import { rulesOn } from '../core/rule.js';
import { allConnections } from '../store/connections.js';
import type { Services } from './services.js';

/** Rules go by name, so the rule of a setting would open a stored connection that has the name of the setting's own. */
export async function refuseNameClashes({ db, environment }: Services): Promise<void> {
  for (const stored of await allConnections(db, environment)) {
    const listed = stored.source === 'store' && environment.connections.find(({ name }) => name === stored.name);
    if (!listed) continue;
    const { name, origin, pathPrefix } = stored;
    const variables = rulesOn('connection', environment.rules)
      .filter(({ target }) => target.connection === name)
      .map(({ id }) => id.replace(/:.*/, ''))
      .join(' and ');
    throw new ReacherError(
      'invalid_setting',
      `${variables}: the connection to ${listed.origin} is named ${name}, and so is a stored one to ${origin}${pathPrefix}`,
      {
        hint: `Take that host out of the setting. To keep it, start once without it and run: reacher connection remove ${name}`,
      },
    );
  }
}
