import { once } from 'node:events';
import { rmSync, writeFileSync } from 'node:fs';
import { createServer, type Server } from 'node:http';
import { join } from 'node:path';
import { getRequestListener } from '@hono/node-server';
import { limitGarbage } from '../calls/budget/garbage.js';
import { messageOf, ReacherError } from '../core/errors.js';
import { LOCAL_ACCESS_FILE, type LocalAccess } from '../core/local-access.js';
import type { Log } from '../core/services.js';
import type { Config } from '../settings/config.js';
import { refuseConflicts } from '../settings/conflicts.js';
import { newToken } from '../vault/tokens.js';
import { createApp } from './app.js';
import { banner } from './banner.js';
import { drainerOf } from './drain.js';
import { hostInUrl } from './edge.js';
import { openFoundation } from './foundation.js';
import { createLog } from './log.js';
import { refuseNameClashes } from './name-clashes.js';
import { createServices } from './services.js';

/** Runs the service until SIGINT or SIGTERM, and then lets the calls under way end. */
export async function serve(config: Config, version: string): Promise<void> {
  const service = await startService(config, version, createLog(config));
  limitGarbage();
  const stopped = stopSignal();
  process.stdout.write(service.banner);
  await stopped;
  await service.stop();
}

interface Service {
  banner: string;
  stop(): Promise<void>;
}

/** Resolves once the service answers. */
export async function startService(config: Config, version: string, log: Log): Promise<Service> {
  refuseConflicts(config);
  const foundation = await openFoundation(config, log);
  // Longer than the idle time of common balancers, so that they never reuse a socket as we close it.
  const server = createServer({ keepAliveTimeout: 75_000 });
  const drain = drainerOf(server);
  const release = async (): Promise<void> => {
    server.close();
    await foundation.store.close();
  };
  try {
    const port = await listen(server, config);
    const local: LocalAccess = {
      url: new URL(`http://${hostInUrl(config.HOST)}:${port}`).origin,
      token: newToken('local'),
    };
    const services = createServices(foundation, config.PUBLIC_URL ?? local.url);
    services.guard.protect(port);
    await refuseNameClashes(services);

    const accessFile = join(config.REACHER_DATA_DIR, LOCAL_ACCESS_FILE);
    rmSync(accessFile, { force: true });
    writeFileSync(accessFile, JSON.stringify(local), { mode: 0o600 });

    // The port is open first, because PUBLIC_URL may depend on it. An early request waits.
    const starting = createApp(services, local.token, version);
    server.on(
      'request',
      getRequestListener(async (request, env) => (await starting).routes.fetch(request, env)),
    );
    const app = await starting;

    return {
      banner: banner(services, app.ownerLink),
      stop() {
        log.info({}, 'stopping once the calls under way have ended');
        return drain().then(app.close).finally(release);
      },
    };
  } catch (error) {
    await release();
    throw error;
  }
}

async function listen(server: Server, { HOST, PORT }: Config): Promise<number> {
  await once(server.listen(PORT, HOST), 'listening').catch((cause: unknown) => {
    throw new ReacherError('invalid_setting', `Cannot listen on HOST ${HOST}, PORT ${PORT}: ${messageOf(cause)}`);
  });
  const address = server.address();
  return typeof address === 'object' && address ? address.port : PORT;
}

/** Under npm a signal arrives twice: once sent to the group, and once passed on. A later one ends the process at once. */
function stopSignal(): Promise<void> {
  return new Promise((resolve) => {
    function stop(): void {
      resolve();
      setTimeout(() => process.off('SIGINT', stop).off('SIGTERM', stop), 1_000).unref();
    }
    process.on('SIGINT', stop).on('SIGTERM', stop);
  });
}
