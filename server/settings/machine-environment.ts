import type { Member } from '../core/member.js';
import { environmentRule, type Rule } from '../core/rule.js';
import type { Config } from './config.js';

/** The rules that the settings define for machines. */
export function machineRules(config: Config, owner: Member): Rule[] {
  const blocked = config.SSH_BLOCKED_COMMANDS.map((command) =>
    environmentRule(
      `SSH_BLOCKED_COMMANDS:${command}`,
      'deny',
      { kind: 'everyone' },
      { kind: 'host', host: '*', command },
    ),
  );
  const setting = (['TAILSCALE_API_KEY', 'TAILSCALE_OAUTH_CLIENT_ID'] as const).find((name) => config[name]);
  if (!setting) return blocked;
  const devices = { kind: 'host', host: '*', login: '*', via: 'tailnet' } as const;
  return [...blocked, environmentRule(setting, 'allow', { kind: 'member', member: owner.email }, devices)];
}
