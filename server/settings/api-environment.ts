import type { Environment } from '../core/access.js';
import { CONNECTION_DEFAULTS, type Connection } from '../core/connection.js';
import type { OwnerSecrets } from '../core/credential.js';
import { ReacherError } from '../core/errors.js';
import { isWildcard, originMatches } from '../core/formats/url.js';
import type { Member } from '../core/member.js';
import { environmentRule, type Rule } from '../core/rule.js';
import type { Log } from '../core/services.js';
import type { Config } from './config.js';
import { exactOrigin } from './kinds.js';

/** The connections, rules and secrets that the settings define for APIs. Entries for one origin merge. */
export function apiEnvironment(
  config: Config,
  owner: Pick<Member, 'email'>,
  log: Log,
): Environment & { secrets: OwnerSecrets } {
  const listed = config.PROXY_ALLOWED_DOMAINS;
  const connections = new Map(listed.map((origin) => [origin, connectionTo(origin)]));
  const secrets = new Map<string, { fetch?: string; github?: string }>();
  const rules: Rule[] = [];

  function addSecret(origin: string, secret: { fetch: string } | { github: string }): string {
    const connection = connections.get(origin) ?? connectionTo(origin);
    connections.set(origin, connection);
    secrets.set(connection.name, { ...secrets.get(connection.name), ...secret });
    return connection.name;
  }

  for (const [host, variable] of Object.entries(config.FETCH_EXTERNAL_TOKEN_MAP)) {
    const origins = originsMeant(host, listed);
    const token = config.variable(variable);
    if (origins.length === 0)
      log.warn({ host }, 'FETCH_EXTERNAL_TOKEN_MAP names a host that PROXY_ALLOWED_DOMAINS lacks');
    else if (!token)
      throw invalidMap(
        `the variable named for ${host}${/^[A-Z\d_]+$/.test(variable) ? `, ${variable},` : ''} is not set`,
      );
    else for (const origin of origins) addSecret(origin, { fetch: token });
  }

  if (config.GITHUB_TOKEN) {
    const connection = addSecret(new URL(config.GITHUB_API_URL).origin, { github: config.GITHUB_TOKEN });
    const audience = { kind: 'member', member: owner.email } as const;
    rules.push(environmentRule('GITHUB_TOKEN', 'allow', audience, { kind: 'connection', connection, via: 'github' }));
  }

  for (const { origin, name } of connections.values()) {
    if (!listed.some((pattern) => originMatches(pattern, origin))) continue;
    const target = { kind: 'connection', connection: name } as const;
    rules.push(environmentRule(`PROXY_ALLOWED_DOMAINS:${name}`, 'allow', { kind: 'everyone' }, target));
  }
  return { connections: [...connections.values()], rules, secrets, ownerCredentials: [...secrets.keys()] };
}

/** A bare host means https on 443 where that is listed, and otherwise each origin listed with that host. */
function originsMeant(host: string, listed: readonly string[]): string[] {
  if (isWildcard(host)) throw invalidMap(`${host} is a wildcard, and a token goes to one host`);
  const { data: origin } = exactOrigin.safeParse(host);
  if (!origin) throw invalidMap(`"${host}" is not a host name`);
  if (listed.some((pattern) => originMatches(pattern, origin))) return [origin];
  const typed = host.trim().toLowerCase();
  return listed.filter((it) => [new URL(it).hostname, new URL(it).host].includes(typed));
}

function connectionTo(origin: string): Connection {
  const { protocol, host, port } = new URL(origin);
  const name = protocol === 'http:' && !port ? `${host}:80` : host;
  return {
    name,
    origin,
    pathPrefix: '',
    ...CONNECTION_DEFAULTS,
    auth: { type: 'bearer' },
    preset: null,
    memberId: null,
    source: 'environment',
  };
}

function invalidMap(why: string): ReacherError {
  return new ReacherError('invalid_setting', `FETCH_EXTERNAL_TOKEN_MAP: ${why}`);
}
