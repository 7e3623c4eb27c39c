import { createMcpHandler, Server } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { type Handlers, INSTRUCTIONS } from './handlers.js';
import type { Serve } from './sdk-2025.js';

export const REVISION = '2026-07-28';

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

  return (request, parsedBody, handlers) => {
    // The SDK passes this object to the factory untouched. It carries no token; it only finds the handlers.
    const authInfo = { token: '', clientId: '', scopes: [] };
    handlersOf.set(authInfo, handlers);
    return handler.fetch(request, { parsedBody, authInfo });
  };
}

const discoverSchema = z.looseObject({ method: z.literal('server/discover') });

/** A `server/discover` typed by hand lacks the headers and `_meta` of its revision. This supplies them. */
export function asDiscovery(request: Request, body: unknown): [Request, unknown] | undefined {
  const { data } = discoverSchema.safeParse(body);
  if (!data) return undefined;
  const headers = { 'content-type': 'application/json', 'mcp-protocol-version': REVISION, 'mcp-method': data.method };
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': REVISION,
    'io.modelcontextprotocol/clientCapabilities': {},
  };
  return [new Request(request.url, { method: 'POST', headers }), { ...data, params: { _meta } }];
}
