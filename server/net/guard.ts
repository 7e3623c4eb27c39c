import type { LookupAddress } from 'node:dns';
import { isIP, type Socket } from 'node:net';
import { networkInterfaces } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { createSecureContext, rootCertificates, type SecureContext } from 'node:tls';
import { ReacherError } from '../core/errors.js';
import { type Network, OPEN_NETWORK } from '../core/ports/network.js';
import { type AddressClass, classify, classifyName, isLocal } from './classify.js';
import { addressesOf, dial, unbracketed } from './dial.js';
import { dialProxy, isExempt, proxyHeaders, tunnel } from './proxy.js';
import type { Link, Relay } from './relay.js';

/** Behind a proxy, the server's own resolver may never answer for outside names. */
const LOOKUP_MS = 3_000;

export interface Destination {
  /** A name or an address, IPv6 with or without brackets. */
  host: string;
  port: number;
  /** Whether an admin named this very destination, so that it may be private. */
  allowPrivate: boolean;
  /** What the socket will carry, if that is web traffic, which takes the proxy. For `http`, see `forwarding`. */
  scheme?: 'http' | 'https' | 'ws';
}

/** The egress guard: checks a destination, chooses the route to it, and opens the socket. */
export interface Guard {
  connect(destination: Destination): Promise<Socket>;
  /** Has another machine dial, under the same checks. It resolves the name itself, and loopback is its own. */
  connectFrom(relay: Relay, destination: Destination): Promise<Link>;
  /** The addresses that may be dialled; throws when there is none. */
  resolve(destination: Destination): Promise<LookupAddress[]>;
  /** Throws what `connect` would refuse, without dialling. */
  vet(destination: Destination): Promise<void>;
  /**
   * Defined for an http origin whose socket leads to a proxy, since most proxies open no tunnel to port 80. Each
   * request on it must then name its whole URL, and carry these headers.
   */
  forwarding(origin: string): Record<string, string> | undefined;
  /** Marks a port of this machine as one of Reacher's own listeners, until the returned function is called. */
  protect(port: number): () => void;
  /** Further certificate authorities, in PEM. */
  authorities: readonly string[];
  /** Trusts those besides Node's own. Undefined when there are none. */
  secureContext: SecureContext | undefined;
}

export function createGuard(publicUrl: string, network: Network = OPEN_NETWORK): Guard {
  const { proxies, exemptions, authorities } = network;
  const secureContext = authorities.length > 0 ? createSecureContext({ ca: allAuthorities(network) }) : undefined;
  const ownPorts = new Set<number>();
  const self = new URL(publicUrl);
  const selfPort = Number(self.port || (self.protocol === 'https:' ? 443 : 80));

  /** Without an address, the name alone is judged. */
  function objection({ host, port, allowPrivate }: Destination, address?: string, fromHere = true): string | undefined {
    const kind: AddressClass = address === undefined ? classifyName(host) : classify(address);
    if (kind === 'forbidden') return 'a link-local, metadata or reserved address, which Reacher never dials';
    const isOwnPort = address !== undefined && ownPorts.has(port) && isLocal(address, ownAddresses());
    const isSelf = isOwnPort || (host.replace(/\.$/, '') === self.hostname && port === selfPort);
    if (isSelf && (fromHere || !isLoopback(address ?? host))) return 'Reacher itself';
    if (kind === 'private' && !allowPrivate) return 'a private address, which needs an exact name set by an admin';
    return undefined;
  }

  async function resolve(destination: Destination): Promise<LookupAddress[]> {
    const found = await addressesOf(destination.host);
    const objections = found.map(({ address }) => objection(destination, address));
    const passed = found.filter((_, index) => objections[index] === undefined);
    if (passed.length === 0) throw refused(destination, objections[0]);
    return passed;
  }

  /** The far side resolves the name itself and may pick any of its addresses, so each one that we know of must pass. */
  async function vetForOthers(destination: Destination, fromHere = true): Promise<void> {
    const host = unbracketed(destination.host);
    const found = await knownAddresses(host);
    const byName = isIP(host) ? undefined : objection(destination, undefined, fromHere);
    const objected = found.map((address) => objection(destination, address, fromHere)).find(Boolean) ?? byName;
    if (objected) throw refused(destination, objected);
  }

  function proxyFor({ host, port, scheme }: Omit<Destination, 'allowPrivate'>): URL | undefined {
    const proxy = scheme && proxies[scheme === 'https' ? 'https' : 'http'];
    return proxy && !isExempt(exemptions, host, port) ? proxy : undefined;
  }

  async function connect(destination: Destination): Promise<Socket> {
    const { host, port, scheme } = destination;
    const proxy = proxyFor(destination);
    if (!proxy) return dial(host, port, await resolve(destination));
    await vetForOthers(destination);
    const socket = await dialProxy(proxy, secureContext);
    return scheme === 'http' ? socket : tunnel(socket, proxy, `${isIP(host) === 6 ? `[${host}]` : host}:${port}`);
  }

  async function connectFrom(relay: Relay, destination: Destination): Promise<Link> {
    const { host, port } = destination;
    const mayBeOurs = ownPorts.has(port) || port === selfPort;
    await vetForOthers(destination, mayBeOurs && (await endsHere(relay.addresses)));
    return relay.open(unbracketed(host), port);
  }

  return {
    connect,
    connectFrom,
    resolve,
    authorities,
    secureContext,
    vet: async (destination) => void (await (proxyFor(destination) ? vetForOthers : resolve)(destination)),
    forwarding(origin) {
      if (!proxies.http || !origin.startsWith('http:')) return undefined;
      const { hostname, port } = new URL(origin);
      const proxy = proxyFor({ host: hostname, port: Number(port || 80), scheme: 'http' });
      return proxy && proxyHeaders(proxy);
    },
    protect(port) {
      ownPorts.add(port);
      return () => void ownPorts.delete(port);
    },
  };
}

/** Naming any authority replaces Node's own, so they are named too. */
export function allAuthorities({ authorities }: Network): string[] | undefined {
  return authorities.length > 0 ? [...rootCertificates, ...authorities] : undefined;
}

function refused({ host, port }: Destination, why: string | undefined): ReacherError {
  return new ReacherError('address_refused', `${host}:${port} is ${why}`);
}

async function knownAddresses(host: string): Promise<string[]> {
  if (isIP(host)) return [host];
  const found = await Promise.race([addressesOf(host).catch(() => []), sleep(LOOKUP_MS, [], { ref: false })]);
  return found.map(({ address }) => address);
}

const isLoopback = (host: string): boolean =>
  isIP(unbracketed(host)) ? isLocal(unbracketed(host), []) : host === 'localhost';

/** Whether a way through other machines leads back to this one. A step to loopback stays where it was. */
async function endsHere(way: readonly string[]): Promise<boolean> {
  const last = way.findLast((host) => !isLoopback(host));
  return last === undefined || (await knownAddresses(last)).some((address) => isLocal(address, ownAddresses()));
}

function ownAddresses(): string[] {
  return Object.values(networkInterfaces()).flatMap((entries = []) => entries.map(({ address }) => address));
}
