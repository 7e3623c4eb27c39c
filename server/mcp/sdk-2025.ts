import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/ajv';
import { z } from 'zod';
import { type Handlers, INSTRUCTIONS } from './handlers.js';
import type { Message } from './message.js';

const asksForProgress = z.object({
  params: z.object({ _meta: z.object({ progressToken: z.union([z.string(), z.number()]) }) }),
});

export type Serve = (request: Request, message: Message, handlers: Handlers) => Promise<Response>;

/** Revisions 2025-03-26 to 2025-11-25, and plain curl. */
export function serve2025(version: string): Serve {
  const options = {
    capabilities: { tools: {} },
    instructions: INSTRUCTIONS,
    jsonSchemaValidator: new AjvJsonSchemaValidator(),
  };

  return async (request, { body: parsedBody }, handlers) => {
    // One server a request: a shared one fails on the second overlapping call.
    const server = new Server({ name: 'reacher', version }, options);
    server.setRequestHandler(ListToolsRequestSchema, handlers.list);
    server.setRequestHandler(CallToolRequestSchema, ({ params }, extra) =>
      handlers.call(params, extra.sendNotification),
    );

    const streams =
      request.headers.get('accept')?.includes('text/event-stream') && asksForProgress.safeParse(parsedBody).success;
    const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: !streams });
    await server.connect(transport);

    // The transport answers 406 unless both types are accepted, and curl names neither.
    const headers = new Headers({ accept: 'application/json, text/event-stream', 'content-type': 'application/json' });
    return transport.handleRequest(new Request(request.url, { method: 'POST', headers }), { parsedBody });
  };
}
