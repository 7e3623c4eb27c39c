import type { HttpBindings } from '@hono/node-server';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { classifyInboundRequest, SERVER_INFO_META_KEY } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { isObject } from '../core/formats/json.js';
import type { Arguments } from '../core/tool.js';
import type { Handlers } from './handlers.js';
import { type Message, REVISION } from './message.js';

const idSchema = z.union([z.string(), z.int()]);
const requestSchema = z.strictObject({
  jsonrpc: z.literal('2.0'),
  id: idSchema,
  method: z.literal('tools/call'),
  params: z.strictObject({
    name: z.string(),
    arguments: z.custom<Arguments>(isObject).optional(),
    _meta: z.looseObject({ progressToken: idSchema.optional() }).optional(),
  }),
});

const EVENTS = { 'content-type': 'text/event-stream', 'cache-control': 'no-cache', 'x-accel-buffering': 'no' };

type ServeCall = (message: Message, handlers: Handlers, bindings: HttpBindings) => Promise<Response | undefined>;

/**
 * Answers a single, well-formed `tools/call` of any revision as its SDK would. An SDK needs a server, a transport and
 * a web Request for each, which cost more than the whole pipeline. Anything else is left to them, with undefined.
 */
export function serveToolCall(version: string): ServeCall {
  const stamp = { resultType: 'complete', _meta: { [SERVER_INFO_META_KEY]: { name: 'reacher', version } } };

  return async (call, handlers, { incoming: { headers }, outgoing }) => {
    const { data: request } = requestSchema.safeParse(call.body);
    if (!request || !handlers.has(request.params.name) || !isSound(call)) return undefined;

    function send(message: object): void {
      if (!outgoing.headersSent) outgoing.writeHead(200, EVENTS);
      outgoing.write(`event: message\ndata: ${JSON.stringify({ jsonrpc: '2.0', ...message })}\n\n`);
    }
    // The reply is JSON, unless progress comes before it.
    const result = await handlers.call(request.params, async (notice) => {
      if (!outgoing.writableEnded && headers.accept?.includes('text/event-stream')) send(notice);
    });
    const reply = { jsonrpc: '2.0', id: request.id, result: call.era === 2026 ? { ...result, ...stamp } : result };
    if (outgoing.headersSent) {
      send(reply);
      outgoing.end();
    } else outgoing.setHeader('content-type', 'application/json').end(JSON.stringify(reply));
    return RESPONSE_ALREADY_SENT;
  };
}

/** The SDK words the refusal of a broken envelope, or of a revision that we do not speak. */
function isSound({ era, body, headers }: Message): boolean {
  if (era === 2025) return true;
  return (
    headers['mcp-protocol-version'] === REVISION &&
    classifyInboundRequest({ httpMethod: 'POST', body }).kind === 'modern'
  );
}
