import type { Dispatcher } from 'undici';
import type { Access } from '../../core/access.js';
import { type Connection, originsOf, reachesPrivate } from '../../core/connection.js';
import { bastionsOf, describeRoute, type Host } from '../../core/host.js';
import type { Agents } from '../../net/agents.js';
import type { Relay } from '../../net/relay.js';

/** A registered host as one member's relay. */
export type RelayOf = (host: string, access: Access) => Relay;

/** What sends a connection's requests to `origin`: from here, or from the host that the connection goes through. */
export type DispatcherFor = (
  connection: Connection,
  access: Access,
  origin: string,
  mayBePrivate?: boolean,
) => Dispatcher;

/** Describes the route to the host of this name, from which a connection's requests are dialled. */
export function routeFrom(name: string, hosts: readonly Host[]): string {
  const named = new Map(hosts.map((it) => [it.name, it]));
  const host = named.get(name);
  return host ? describeRoute([...bastionsOf(host, named), host]) : `via ${name}`;
}

export function createDispatchers(agents: Agents, relayOf: RelayOf): DispatcherFor {
  /** Any change to a host or its pin replaces every access, so no socket that was kept alive outlasts such a change. */
  const relays = new WeakMap<Access, Map<string, Relay>>();

  return (connection, access, origin, mayBePrivate = reachesPrivate(connection)) => {
    const { via } = connection;
    if (via === null) return agents.dispatcher(mayBePrivate);
    const known = relays.get(access) ?? new Map<string, Relay>();
    const relay = known.get(via) ?? relayOf(via, access);
    relays.set(access, known.set(via, relay));
    return agents.dispatcher(mayBePrivate || originsOf(connection).includes(origin), relay);
  };
}
