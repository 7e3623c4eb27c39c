import type { HttpBindings } from '@hono/node-server';
import { isJsonContentType, isLegacyRequest } from '@modelcontextprotocol/server';
import { type Context, Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { cors } from 'hono/cors';
import type { Rejection, ResourceServer } from '../auth/bearer.js';
import { resourcesOf } from '../auth/resource.js';
import type { Pipeline } from '../calls/pipeline.js';
import type { Caller } from '../core/access.js';
import type { Log } from '../core/services.js';
import { handlersFor } from './handlers.js';
import { type Serve, serve2025 } from './sdk-2025.js';
import { asDiscovery, serve2026 } from './sdk-2026.js';
import { serveToolCall } from './tool-call.js';

const MAX_BODY_BYTES = 4 * 1024 * 1024;
const CLAUDE_ORIGINS = ['https://claude.ai', 'https://claude.com'];
const METADATA_PATH = '/.well-known/oauth-protected-resource';

type Env = { Bindings: HttpBindings; Variables: { caller?: Caller } };

interface Dependencies {
  pipeline: Pipeline;
  resourceServer: ResourceServer;
  publicUrl: string;
  version: string;
  log: Log;
}

export function mcpRoutes({ pipeline, resourceServer, publicUrl, version, log }: Dependencies): Hono<Env> {
  const resources = resourcesOf(publicUrl);
  const origins = new Set([...resources.map((it) => new URL(it).origin), ...CLAUDE_ORIGINS]);
  const [toolCall, legacy, modern] = [serveToolCall(version), serve2025(version), serve2026(version)];
  const resourceAsTyped = (c: Context): string =>
    resources.find((it) => new URL(it).host === c.req.header('host')?.toLowerCase()) ?? resources[0];

  function challenge(c: Context, rejection: Rejection): Response {
    const metadata = new URL(`${METADATA_PATH}/mcp`, resourceAsTyped(c));
    const scope = resourceServer.scopes.length > 0 ? `, scope="${resourceServer.scopes.join(' ')}"` : '';
    const error = rejection === 'no_token' ? '' : `, error="${rejection}"`;
    c.header('www-authenticate', `Bearer resource_metadata="${metadata}"${scope}${error}`);
    const error_description = 'Sign in with OAuth, or send a personal token as "Authorization: Bearer TOKEN"';
    const status = rejection === 'insufficient_scope' ? 403 : 401;
    return c.json({ error: rejection === 'no_token' ? 'unauthorized' : rejection, error_description }, status);
  }

  const throughSdk: Serve = async (request, body, handlers) => {
    if (!(await isLegacyRequest(request, body))) return modern(request, body, handlers);
    const discovery = asDiscovery(request, body);
    return discovery ? modern(...discovery, handlers) : legacy(request, body, handlers);
  };

  const app = new Hono<Env>();

  // RFC 9728.
  app.on(['GET', 'OPTIONS'], [METADATA_PATH, `${METADATA_PATH}/mcp`], cors(), (c) =>
    c.json({
      resource: resourceAsTyped(c),
      resource_name: 'Reacher',
      authorization_servers: [resourceServer.issuer],
      // Section 3.2: a parameter with no values is left out.
      scopes_supported: resourceServer.scopes.length > 0 ? resourceServer.scopes : undefined,
      bearer_methods_supported: ['header'],
    }),
  );

  app.use('/mcp', async (c, next) => {
    const origin = c.req.header('origin');
    if (origin !== undefined && !origins.has(origin)) return rpcError(c, 403, -32600, 'This Origin is not allowed');
    const caller = await resourceServer.authenticate(c.req.header('authorization'));
    if (typeof caller === 'string') return challenge(c, caller);
    if (c.env.incoming.complete) c.set('caller', caller);
    return next();
  });

  const tooLarge = (c: Context): Response => rpcError(c, 413, -32600, 'The request is larger than 4 MiB');
  const limitChunks = bodyLimit({ maxSize: MAX_BODY_BYTES, onError: tooLarge });

  // Hono's limit opens the body as a web stream, which is costly, and needed only where no length is declared.
  app.post('/mcp', async (c, next) => {
    const length = c.env.incoming.headers['content-length'];
    if (length === undefined) return limitChunks(c, next);
    return Number(length) > MAX_BODY_BYTES ? tooLarge(c) : next();
  });

  app.post('/mcp', async (c) => {
    if (!isJsonContentType(c.req.header('content-type'))) {
      return rpcError(c, 415, -32600, 'Send the header "Content-Type: application/json"');
    }
    const body: unknown = await c.req.json().catch(() => undefined);
    if (body === undefined) return rpcError(c, 400, -32700, 'The body is not valid JSON');

    // A body can be held back for minutes, and a right lost meanwhile.
    const caller = c.var.caller ?? (await resourceServer.authenticate(c.req.header('authorization')));
    if (typeof caller === 'string') return challenge(c, caller);
    const handlers = handlersFor(pipeline, caller, c.env.outgoing);
    return (await toolCall(body, handlers, c.env)) ?? throughSdk(c.req.raw, body, handlers);
  });

  app.all('/mcp', (c) => {
    c.header('allow', 'POST');
    return rpcError(c, 405, -32600, 'This server is stateless: use POST');
  });

  app.onError((err, c) => {
    log.error({ err }, 'an MCP request failed');
    c.header('retry-after', '1');
    const message = 'Reacher cannot check access right now, so nothing was run. Try again shortly.';
    return c.json({ jsonrpc: '2.0', error: { code: -32603, message, data: { code: 'unavailable' } } }, 503);
  });
  return app;
}

function rpcError(c: Context, status: 400 | 403 | 405 | 413 | 415, code: number, message: string): Response {
  return c.json({ jsonrpc: '2.0', error: { code, message } }, status);
}
