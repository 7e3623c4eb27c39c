import type { Environment } from '../core/access.js';
import { CONNECTION_DEFAULTS, type Connection } from '../core/connection.js';
import type { OwnerSecrets } from '../core/credential.js';
import { originMatches } from '../core/formats/url.js';
import type { Member } from '../core/member.js';
import { environmentRule, type Rule } from '../core/rule.js';
import type { Config } from './config.js';
import { mappedHosts } from './token-map.js';

/** The connections, rules and secrets that the settings define for APIs. Entries for one origin merge. */
export function apiEnvironment(config: Config, owner: Pick<Member, 'email'>): Environment & { secrets: OwnerSecrets } {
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

  for (const { variable, origins } of mappedHosts(config)) {
    const token = config.variable(variable);
    if (token) for (const origin of origins) addSecret(origin, { fetch: token });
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
