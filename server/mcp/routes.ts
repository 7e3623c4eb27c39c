import type { HttpBindings } from '@hono/node-server';
import { isJsonContentType } from '@modelcontextprotocol/server';
import { type Context, Hono } from 'hono';
import { cors } from 'hono/cors';
import type { Rejection, ResourceServer } from '../auth/bearer.js';
import { MCP_PATHS, resourcesOf } from '../auth/resource.js';
import type { Pipeline } from '../calls/pipeline.js';
import type { Caller } from '../core/access.js';
import type { Allowance } from '../core/budget.js';
import { isObject } from '../core/formats/json.js';
import type { Log } from '../core/services.js';
import { createDiscovery, METADATA_PATH } from './discovery.js';
import { parseExactly } from './exact-json.js';
import { handlersFor } from './handlers.js';
import { readLargeBody } from './large-body.js';
import { contradiction, readMessage } from './message.js';
import { serve2025 } from './sdk-2025.js';
import { serve2026 } from './sdk-2026.js';
import { serveToolCall } from './tool-call.js';

/** A body up to this size is read before its token is checked in the store, if that token was good a moment ago. */
const SMALL_BODY_BYTES = 64 * 1024;
const CLAUDE_ORIGINS = ['https://claude.ai', 'https://claude.com'];
const HEADER_MISMATCH = -32020;

class Rejected extends Error {
  readonly rejection: Rejection;

  constructor(rejection: Rejection) {
    super(rejection);
    this.rejection = rejection;
  }
}

type Env = { Bindings: HttpBindings; Variables: { member: string; caller?: Caller } };

interface Dependencies {
  pipeline: Pipeline;
  resourceServer: ResourceServer;
  requests: Allowance;
  publicUrl: string;
  /** Further origins of clients that run in a browser. */
  allowedOrigins: readonly string[];
  version: string;
  log: Log;
}

export function mcpRoutes(dependencies: Dependencies): Hono<Env> {
  const { pipeline, resourceServer, requests, publicUrl, allowedOrigins, version, log } = dependencies;
  const resources = resourcesOf(publicUrl);
  const origins = new Set([...resources.map((it) => new URL(it).origin), ...CLAUDE_ORIGINS, ...allowedOrigins]);
  const [toolCall, legacy, modern] = [serveToolCall(version), serve2025(version), serve2026(version)];
  const discovery = createDiscovery(resourceServer, resources);

  async function verified(c: Context): Promise<Caller> {
    const caller = await resourceServer.authenticate(c.req.header('authorization'));
    if (typeof caller === 'string') throw new Rejected(caller);
    return caller;
  }

  /** Hands a well-formed tool call to the pipeline without a trip to the store. Anything else gives undefined. */
  async function servedToRemembered(c: Context<Env>): Promise<Response | undefined> {
    const { method, headers } = c.env.incoming;
    const authorization = c.req.header('authorization');
    const mayBeCall = method === 'POST' && isSmall(c) && isJsonContentType(c.req.header('content-type'));
    if (!mayBeCall || !resourceServer.recall(authorization)) return undefined;
    const body = await bodyOf(c);
    // A token or a timed rule may have ended while the body was held back.
    const caller = resourceServer.recall(authorization);
    if (!caller || contradiction(headers, body)) return undefined;
    const handlers = handlersFor(pipeline, caller, c.env.outgoing, () => verified(c));
    return toolCall(readMessage(body), handlers, c.env);
  }

  const app = new Hono<Env>();

  const metadataPaths = ['', ...MCP_PATHS].map((path) => METADATA_PATH + path);
  app.on(['GET', 'OPTIONS'], metadataPaths, cors(), discovery.metadata);

  app.on('ALL', MCP_PATHS, async (c, next) => {
    const origin = c.req.header('origin');
    if (origin !== undefined) {
      if (!origins.has(origin)) {
        return rpcError(c, 403, -32600, 'This Origin is not allowed. An admin can list it in REACHER_ALLOWED_ORIGINS');
      }
      allowOrigin(c, origin);
      if (c.req.method === 'OPTIONS') return c.body(null, 204);
    }
    const served = await servedToRemembered(c);
    if (served) return served;
    const caller = await verified(c);
    c.set('member', caller.access.member.id);
    if (c.env.incoming.complete) c.set('caller', caller);
    return next();
  });

  app.on('POST', MCP_PATHS, async (c) => {
    if (!isJsonContentType(c.req.header('content-type'))) {
      return rpcError(c, 415, -32600, 'Send the header "Content-Type: application/json"');
    }
    const large = isSmall(c) ? undefined : await readLargeBody(c.env, requests(c.var.member));
    if (large === 'too large') return rpcError(c, 413, -32600, 'The request is larger than 4 MiB or 500,000 values');
    if (large === 'busy') {
      c.header('retry-after', '1');
      return rpcError(c, 429, -32603, 'Too many large requests are under way, so nothing was run. Try again shortly.');
    }
    const body = await bodyOf(c, large?.text);
    if (body === undefined) return rpcError(c, 400, -32700, 'The body is not valid JSON');
    const mismatch = contradiction(c.env.incoming.headers, body);
    if (mismatch) return rpcError(c, 400, HEADER_MISMATCH, mismatch, isObject(body) ? body.id : undefined);

    // A body can be held back for minutes, so a caller who was checked before it had all come is checked again.
    const caller = c.var.caller ?? (await verified(c));
    const handlers = handlersFor(pipeline, caller, c.env.outgoing);
    const message = readMessage(body);
    const throughSdk = message.era === 2026 ? modern : legacy;
    return (await toolCall(message, handlers, c.env)) ?? throughSdk(c.req.raw, message, handlers);
  });

  app.on('ALL', MCP_PATHS, (c) => {
    c.header('allow', 'POST');
    return rpcError(c, 405, -32600, 'This server is stateless: use POST');
  });

  // Without this, a client that was given the bare origin would be told that a form has expired.
  app.on('POST', ['/', '/sse', '/mcp/*'], (c) => rpcError(c, 404, -32600, `The MCP URL is ${resources[0]}`));

  app.onError((err, c) => {
    if (err instanceof Rejected) return discovery.challenge(c, err.rejection);
    log.error({ err }, 'an MCP request failed');
    c.header('retry-after', '1');
    const message = 'Reacher cannot check access right now, so nothing was run. Try again shortly.';
    return c.json({ jsonrpc: '2.0', error: { code: -32603, message, data: { code: 'unavailable' } } }, 503);
  });
  return app;
}

function isSmall(c: Context<Env>): boolean {
  return Number(c.env.incoming.headers['content-length']) <= SMALL_BODY_BYTES;
}

/** The parsed body, or undefined if it is not JSON. */
function bodyOf(c: Context, text?: string): Promise<unknown> {
  return Promise.resolve(text ?? c.req.text())
    .then(parseExactly)
    .catch(() => undefined);
}

/** These are set on Node's own response, because a tool call is answered there. /mcp reads no cookie, so it allows none. */
function allowOrigin(c: Context<Env>, origin: string): void {
  c.env.outgoing
    .setHeader('access-control-allow-origin', origin)
    .setHeader('access-control-expose-headers', 'www-authenticate, retry-after')
    .setHeader('vary', 'origin');
  if (c.req.method !== 'OPTIONS') return;
  c.header('access-control-allow-methods', 'GET, POST, DELETE');
  c.header('access-control-allow-headers', c.req.header('access-control-request-headers'));
  c.header('access-control-max-age', '7200');
}

function rpcError(
  c: Context,
  status: 400 | 403 | 404 | 405 | 413 | 415 | 429,
  code: number,
  message: string,
  id?: unknown,
): Response {
  return c.json({ jsonrpc: '2.0', id, error: { code, message } }, status);
}
