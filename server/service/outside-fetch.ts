import type { Network } from '../core/ports/network.js';

/** `fetch` for the CLI, by way of the proxy and with the authorities that its own settings name. */
export async function outsideFetch(network: Network, url: string | URL, init: RequestInit): Promise<Response> {
  const { proxies, authorities } = network;
  if (!proxies.http && !proxies.https && authorities.length === 0) return fetch(url, init);
  const [{ createAgents }, { createGuard }] = await Promise.all([
    import('../net/agents.js'),
    import('../net/guard.js'),
  ]);
  // The CLI listens nowhere, so no address is its own.
  const dispatcher = createAgents(createGuard('http://cli.invalid', network)).dispatcher(true);
  // Node and undici each declare a Dispatcher type of their own.
  return fetch(url, Object.assign({ ...init }, { dispatcher }));
}
