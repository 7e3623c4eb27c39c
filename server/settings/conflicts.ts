import { ReacherError } from '../core/errors.js';
import type { Config } from './config.js';
import { signInConflicts } from './sign-in.js';
import { tailnetConflicts } from './tailnet.js';
import { mappedHosts } from './token-map.js';

/** Refuses settings that are each valid, but with which the service cannot run. A restore does not need them. */
export function refuseConflicts(config: Config): void {
  const conflicts = [...signInConflicts(config), ...tailnetConflicts(config), ...missingTokens(config)];
  if (conflicts.length > 0) throw new ReacherError('invalid_setting', conflicts.join('\n'));
}

function missingTokens(config: Config): string[] {
  return mappedHosts(config)
    .filter(({ variable, origins }) => origins.length > 0 && !config.variable(variable))
    .map(({ host, variable }) => {
      // Anything but capitals may be the token itself, pasted in place of its variable's name.
      const named = /^[A-Z\d_]+$/.test(variable) ? `, ${variable},` : '';
      return `FETCH_EXTERNAL_TOKEN_MAP: the variable named for ${host}${named} is not set`;
    });
}
