// @ts-nocheck: only the GitHub stand-in, which imports this, is type-checked.
import { execFileSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { mkdtempSync, readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';

/**
 * A port that stays free until the caller uses it, also across restarts. It lies below those that the system hands out,
 * and a UDP socket 10,000 above it keeps other test processes from choosing it for as long as this one lives.
 */
export async function freePort() {
  for (;;) {
    const port = randomInt(11_000, 21_000);
    const claim = createSocket('udp4').bind(port + 10_000, '127.0.0.1');
    const probe = createServer();
    try {
      await once(claim.unref(), 'listening');
      await once(probe.listen(port, '127.0.0.1'), 'listening');
      await once(probe.close(), 'close');
      return port;
    } catch (error) {
      claim.close();
      if (error.code !== 'EADDRINUSE') throw error;
    }
  }
}

export function scratchDir() {
  return mkdtempSync(join(tmpdir(), 'reacher-test-'));
}

export function sendJson(response, value, status = 200, headers = {}) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(value));
}

/**
 * A stand-in for someone else's service. It records every request as {method, url, headers, body},
 * and passes that record to `handle`. Give it a `certificate()` for https.
 */
export async function startUpstream(
  handle = (_, response) => sendJson(response, { ok: true }),
  tls = undefined,
  at = 0,
) {
  const requests = [];
  const server = (tls ? https : http).createServer(tls ?? {}, async (incoming, response) => {
    const { method, url, headers } = incoming;
    const request = { method, url, headers, body: await buffer(incoming).catch(() => Buffer.alloc(0)) };
    requests.push(request);
    await handle(request, response);
  });
  await once(server.listen(at, '127.0.0.1'), 'listening');
  const { port } = server.address();
  return {
    origin: `${tls ? 'https' : 'http'}://127.0.0.1:${port}`,
    port,
    requests,
    async stop() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}

/** A self-signed certificate for loopback. A server trusts it with NODE_EXTRA_CA_CERTS set to its `path`. */
export function certificate() {
  const dir = scratchDir();
  const [path, keyPath] = [join(dir, 'cert.pem'), join(dir, 'key.pem')];
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=localhost';
  const names = ['-addext', 'subjectAltName=DNS:localhost,IP:127.0.0.1'];
  execFileSync('openssl', [...request.split(' '), ...names, '-out', path, '-keyout', keyPath], { stdio: 'pipe' });
  return { path, cert: readFileSync(path), key: readFileSync(keyPath) };
}
