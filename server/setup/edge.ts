import type { HttpBindings } from '@hono/node-server';
import { Hono } from 'hono';
import { LOOPBACK_HOSTS } from '../auth/resource.js';
import { isReachable } from '../store/revision.js';
import type { Services } from './services.js';

export type EdgeEnv = { Bindings: HttpBindings; Variables: { address: string } };

/** What every request passes first. */
export function edge({ config, db, publicUrl }: Services): Hono<EdgeEnv> {
  const hosts = new Set([new URL(publicUrl).hostname, hostInUrl(config.HOST), ...LOOPBACK_HOSTS]);
  const app = new Hono<EdgeEnv>();

  // Before the Host check: balancers ask by address.
  app.get('/health', async (c) =>
    (await isReachable(db)) ? c.json({ status: 'ok' }) : c.json({ status: 'the store is down' }, 503),
  );

  app.use(async (c, next) => {
    // A page on a rebound DNS name reaches us with that name as its Host.
    const host = c.req.header('host')?.toLowerCase().replace(/:\d+$/, '') ?? '';
    if (!hosts.has(host)) {
      return c.json(
        { error: 'This Host is not allowed', hint: 'Set PUBLIC_URL to the address that clients type.' },
        403,
      );
    }
    c.set('address', c.env.incoming.socket.remoteAddress ?? '');
    return next();
  });
  return app;
}

/** How this machine reaches a listener on `host`. */
export function hostInUrl(host: string): string {
  if (host === '0.0.0.0' || host === '::') return '127.0.0.1';
  return host.includes(':') ? `[${host}]` : host.toLowerCase();
}
