import type { HttpBindings } from '@hono/node-server';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { SUPPORTED_PROTOCOL_VERSIONS } from '@modelcontextprotocol/sdk/types.js';
import { classifyInboundRequest, PROTOCOL_VERSION_META_KEY, SERVER_INFO_META_KEY } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { isObject } from '../core/formats/json.js';
import type { Arguments } from '../core/tool.js';
import type { Handlers } from './handlers.js';
import { REVISION } from './sdk-2026.js';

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
type ToolCall = z.infer<typeof requestSchema>;

const EVENTS = { 'content-type': 'text/event-stream', 'cache-control': 'no-cache', 'x-accel-buffering': 'no' };

type ServeCall = (body: unknown, handlers: Handlers, bindings: HttpBindings) => Promise<Response | undefined>;

/**
 * Answers a single, well-formed `tools/call` of any revision as its SDK would. An SDK needs a server, a transport and
 * a web Request for each, which cost more than the whole pipeline. Anything else is left to them, with undefined.
 */
export function serveToolCall(version: string): ServeCall {
  const stamp = { resultType: 'complete', _meta: { [SERVER_INFO_META_KEY]: { name: 'reacher', version } } };

  return async (body, handlers, { incoming: { headers }, outgoing }) => {
    const { data: request } = requestSchema.safeParse(body);
    const era = request && handlers.has(request.params.name) && eraOf(request, headers);
    if (!era) return undefined;

    function send(message: object): void {
      if (!outgoing.headersSent) outgoing.writeHead(200, EVENTS);
      outgoing.write(`event: message\ndata: ${JSON.stringify({ jsonrpc: '2.0', ...message })}\n\n`);
    }
    // The reply is JSON, unless progress comes before it.
    const result = await handlers.call(request.params, async (notice) => {
      if (!outgoing.writableEnded && headers.accept?.includes('text/event-stream')) send(notice);
    });
    const reply = { jsonrpc: '2.0', id: request.id, result: era === 2026 ? { ...result, ...stamp } : result };
    if (outgoing.headersSent) {
      send(reply);
      outgoing.end();
    } else outgoing.setHeader('content-type', 'application/json').end(JSON.stringify(reply));
    return RESPONSE_ALREADY_SENT;
  };
}

/** Undefined unless the headers and the body agree on a revision that we speak. */
function eraOf(request: ToolCall, headers: HttpBindings['incoming']['headers']): 2025 | 2026 | undefined {
  const named = headers['mcp-protocol-version'];
  const { name, _meta = {} } = request.params;
  if (!(PROTOCOL_VERSION_META_KEY in _meta)) {
    return named === undefined || SUPPORTED_PROTOCOL_VERSIONS.includes(String(named)) ? 2025 : undefined;
  }
  if (named !== REVISION || headers['mcp-method'] !== request.method || headers['mcp-name'] !== name) return undefined;
  const { kind } = classifyInboundRequest({ httpMethod: 'POST', protocolVersionHeader: named, body: request });
  return kind === 'modern' ? 2026 : undefined;
}
