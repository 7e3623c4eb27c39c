import { createMcpHandler, Server } from '@modelcontextprotocol/server';
import { type Handlers, INSTRUCTIONS } from './handlers.js';
import type { Serve } from './sdk-2025.js';

/** Revision 2026-07-28. */
export function serve2026(version: string): Serve {
  const handlersOf = new WeakMap<object, Handlers>();
  const handler = createMcpHandler(
    ({ authInfo }) => {
      const handlers = authInfo && handlersOf.get(authInfo);
      if (!handlers) throw new Error('A request reached the MCP handler without a caller');
      const server = new Server(
        { name: 'reacher', version },
        // The list names what one member can reach, and follows the rules at once.
        {
          capabilities: { tools: {} },
          instructions: INSTRUCTIONS,
          cacheHints: { 'tools/list': { ttlMs: 0, cacheScope: 'private' } },
        },
      );
      server.setRequestHandler('tools/list', handlers.list);
      server.setRequestHandler('tools/call', ({ params }, { mcpReq }) => handlers.call(params, mcpReq.notify));
      return server;
    },
    { legacy: 'reject' },
  );

  return ({ url, signal }, { body, headers }, handlers) => {
    // The SDK passes this object to the factory untouched. It carries no token; it only finds the handlers.
    const authInfo = { token: '', clientId: '', scopes: [] };
    handlersOf.set(authInfo, handlers);
    const request = new Request(url, {
      method: 'POST',
      signal,
      headers: { ...headers, 'content-type': 'application/json' },
    });
    return handler.fetch(request, { parsedBody: body, authInfo });
  };
}
