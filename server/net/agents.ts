import type { Socket } from 'node:net';
import { Agent, buildConnector, type Dispatcher, request } from 'undici';
import { ReacherError } from '../core/errors.js';
import type { GuardedFetch } from '../core/services.js';
import type { Destination, Guard } from './guard.js';
import type { Relay } from './relay.js';
import { tlsFailure } from './tls-failure.js';

const MAX_FETCH_BYTES = 1024 * 1024;
const FETCH_TIMEOUT_MS = 10_000;
/** Browsers take this much. Node's own 16 KB is less than some sites' cookies and security policies. */
export const MAX_HEADER_BYTES = 256 * 1024;

/** HTTP over the guard's sockets. */
export interface Agents {
  /** A socket that may lead to a private address is pooled apart from the others. A relay has both pools of its own. */
  dispatcher(allowPrivate: boolean, relay?: Relay): Dispatcher;
  /** For small documents and token endpoints. Only `privateOrigins` may be private. */
  fetch(privateOrigins: readonly string[]): GuardedFetch;
  close(): Promise<void>;
}

export function createAgents(guard: Guard): Agents {
  const publicOnly = createAgent(guard, false);
  const anywhere = createAgent(guard, true);
  /** Their sockets end with the relay's own connection, so they need no closing. */
  const relayed = new WeakMap<Relay, [publicOnly: Dispatcher, anywhere: Dispatcher]>();

  function dispatcher(allowPrivate: boolean, relay?: Relay): Dispatcher {
    if (!relay) return allowPrivate ? anywhere : publicOnly;
    const pair = relayed.get(relay) ?? [createAgent(guard, false, relay), createAgent(guard, true, relay)];
    relayed.set(relay, pair);
    return pair[allowPrivate ? 1 : 0];
  }

  return {
    dispatcher,
    fetch: (privateOrigins) => (url, init) => {
      const asked = new Request(url, init);
      return fetchSmall(asked, dispatcher(privateOrigins.includes(new URL(asked.url).origin)));
    },
    async close() {
      await Promise.all([publicOnly.destroy(), anywhere.destroy()]);
    },
  };
}

function createAgent(guard: Guard, allowPrivate: boolean, relay?: Relay): Dispatcher {
  // @ts-expect-error: undici and TLS take any duplex stream, although undici's types ask for a Socket.
  const open = (to: Destination): Promise<Socket> => (relay ? guard.connectFrom(relay, to) : guard.connect(to));
  const startTls = buildConnector({ secureContext: guard.secureContext });
  const agent = new Agent({
    maxHeaderSize: MAX_HEADER_BYTES,
    connect(options, done) {
      const secure = options.protocol === 'https:';
      const port = Number(options.port) || (secure ? 443 : 80);
      open({ host: options.hostname, port, allowPrivate, scheme: secure ? 'https' : 'http' }).then(
        (socket) => {
          if (!secure) return done(null, socket);
          startTls({ ...options, httpSocket: socket }, (...result) => {
            if (!result[0]) return done(...result);
            socket.destroy();
            done(tlsFailure(options.hostname, result[0]), null);
          });
        },
        (error: Error) => done(error, null),
      );
    },
  });
  if (relay) return agent;
  return agent.compose((dispatch) => (options, handler) => {
    const origin = String(options.origin).replace(/\/$/, '');
    const forProxy = guard.forwarding(origin);
    if (!forProxy) return dispatch(options, handler);
    const headers = { ...options.headers, ...forProxy };
    return dispatch({ ...options, path: origin + options.path, headers }, handler);
  });
}

async function fetchSmall(asked: Request, dispatcher: Dispatcher): Promise<Response> {
  const reply = await request(asked.url, {
    dispatcher,
    method: asked.method,
    headers: { ...Object.fromEntries(asked.headers), 'user-agent': 'reacher', 'accept-encoding': 'identity' },
    body: asked.body && Buffer.from(await asked.arrayBuffer()),
    signal: AbortSignal.any([asked.signal, AbortSignal.timeout(FETCH_TIMEOUT_MS)]),
  });
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of reply.body) {
    size += chunk.length;
    if (size > MAX_FETCH_BYTES) throw new ReacherError('too_large', `${new URL(asked.url).host} sent more than 1 MiB`);
    chunks.push(chunk);
  }
  const headers = Object.entries(reply.headers).map(([name, value]): [string, string] => [name, String(value)]);
  return new Response(size > 0 ? Buffer.concat(chunks) : null, { status: reply.statusCode, headers });
}
