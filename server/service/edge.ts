import type { IncomingMessage } from 'node:http';
import type { HttpBindings } from '@hono/node-server';
import { Hono } from 'hono';
import ipaddr from 'ipaddr.js';
import { LOOPBACK_HOSTS } from '../auth/resource.js';
import { isHealthy } from '../store/engine/revision.js';
import type { Services } from './services.js';

export type EdgeEnv = { Bindings: HttpBindings; Variables: { address: string } };

/** What every request passes first. Balancers and scrapers ask by address, so their routes precede the Host check. */
export function edge({ config, store, publicUrl }: Services, metrics: Hono): Hono<{ Bindings: HttpBindings }> {
  const hosts = new Set([new URL(publicUrl).hostname, hostInUrl(config.HOST), ...LOOPBACK_HOSTS]);
  const app = new Hono<{ Bindings: HttpBindings }>();

  // Strangers may ask as often as they like, and share one query.
  let probe: Promise<boolean> | undefined;
  app.get('/health', async (c) => {
    probe ??= isHealthy(store).finally(() => {
      probe = undefined;
    });
    return (await probe) ? c.json({ status: 'ok' }) : c.json({ status: 'the store is down or full' }, 503);
  });
  app.route('/', metrics);

  app.use(async (c, next) => {
    // A page on a rebound DNS name reaches us with that name as its Host.
    const host = c.req.header('host')?.toLowerCase().replace(/:\d+$/, '') ?? '';
    if (!hosts.has(host)) {
      const hint = 'Set PUBLIC_URL to the address that clients type, and have any proxy pass Host on.';
      return c.json({ error: 'This Host is not allowed', hint }, 403);
    }
    return next();
  });
  return app;
}

/** For the routes that limit or record by the client's address. */
export function knowingAddress({ config }: Services): Hono<EdgeEnv> {
  return new Hono<EdgeEnv>().use((c, next) => {
    c.set('address', clientAddress(c.env.incoming, config.REACHER_TRUSTED_PROXIES));
    return next();
  });
}

/** Each trusted proxy appends whom it heard from; whatever stands before that is the client's own word. */
function clientAddress({ headers, socket }: IncomingMessage, proxies: number): string {
  const forwarded = proxies > 0 ? String(headers['x-forwarded-for']).split(',').at(-proxies)?.trim() : undefined;
  const address = [forwarded, socket.remoteAddress].find((it) => it && ipaddr.isValid(it));
  if (!address) return 'unknown';
  const ip = ipaddr.process(address);
  // One subscriber has a whole /64, and limits by address would otherwise mean nothing.
  return ip.kind() === 'ipv6' ? `${ipaddr.IPv6.networkAddressFromCIDR(`${ip}/64`)}/64` : ip.toString();
}

/** How this machine reaches a listener on `host`. */
export function hostInUrl(host: string): string {
  if (host === '0.0.0.0' || host === '::') return '127.0.0.1';
  return host.includes(':') ? `[${host}]` : host.toLowerCase();
}
