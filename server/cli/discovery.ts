import { z } from 'zod';
import { ReacherError } from '../core/errors.js';
import { type Finding, fail, type Observation, ok, warn } from '../core/finding.js';
import { readJsonAs } from '../core/formats/json-reply.js';
import type { Fetch } from './client.js';
import { type Ask, askWith, unexpected } from './probe.js';

const resourceSchema = z.object({ resource: z.string(), authorization_servers: z.tuple([z.url()], z.string()) });
const serverSchema = z.object({
  issuer: z.string(),
  authorization_endpoint: z.url(),
  token_endpoint: z.url(),
  registration_endpoint: z.url().nullish(),
  client_id_metadata_document_supported: z.boolean().nullish(),
  token_endpoint_auth_methods_supported: z.array(z.string()).nullish(),
  code_challenge_methods_supported: z.array(z.string()).nullish(),
});
type Server = z.infer<typeof serverSchema>;

const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\])$/;
const FIX_OWN = 'Set PUBLIC_URL to the address that clients type, and have any proxy pass every path to Reacher.';
const FIX_OUTSIDE = "Check REACHER_OAUTH_ISSUER, and that server's settings.";

/** What Claude's calls, and its sign-in requests, are reported to come as. Bot filters refuse them by name. */
const CLAUDE_AGENTS = ['Claude-User', 'python-httpx/0.28.1'];

/** Takes the steps that Claude takes before it shows a sign-in page. The first that fails ends the walk. */
export async function walkDiscovery(publicUrl: string, fetchOutside: Fetch = fetch): Promise<Finding[]> {
  // A proxy's loopback is not this machine's.
  const way = LOOPBACK.test(new URL(publicUrl).hostname) ? fetch : fetchOutside;
  const ask: Ask = (url, init) => askWith(url.startsWith(publicUrl) ? way : fetchOutside, url, init);
  const mcpUrl = `${publicUrl}/mcp`;
  const findings: Finding[] = [{ check: 'public URL', ...judgeUrl(new URL(publicUrl)) }];
  let [check, fix] = ['challenge', FIX_OWN];
  try {
    const metadataUrl = await challengeOf(ask, mcpUrl);
    findings.push({ check, ...ok(`${mcpUrl} answers 401, and names its metadata`) });

    check = 'resource metadata';
    const issuer = await issuerOf(ask, metadataUrl, mcpUrl);
    findings.push({ check, ...ok(`The authorization server is ${issuer}`) });

    [check, fix] = ['issuer metadata', issuer === publicUrl ? FIX_OWN : FIX_OUTSIDE];
    const server = await serverOf(ask, issuer);
    findings.push({ check, ...judgeServer(server) });

    check = 'token endpoint';
    await tryTokenEndpoint(ask, server.token_endpoint);
    findings.push({ check, ...ok(`${server.token_endpoint} answers`) });

    check = 'user agent';
    findings.push({ check, ...(await tryAgents(ask, mcpUrl, metadataUrl, server.token_endpoint)) });
  } catch (error) {
    if (!(error instanceof ReacherError)) throw error;
    findings.push({ check, ...fail(error.message, error.hint ?? fix) });
  }
  return findings;
}

function judgeUrl({ origin, protocol, hostname }: URL): Observation {
  const fix = 'For Claude.ai, set PUBLIC_URL to a public https address: see docs/deployment.md.';
  if (LOOPBACK.test(hostname)) return warn(`${origin} serves only this machine`, fix);
  return protocol === 'https:' ? ok(origin) : warn(`${origin} is not https`, fix);
}

/** RFC 9728, section 5.1. */
async function challengeOf(ask: Ask, mcpUrl: string, headers = {}): Promise<string> {
  const reply = await ask(mcpUrl, {
    method: 'POST',
    headers: { ...headers, 'content-type': 'application/json', accept: 'application/json, text/event-stream' },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'server/discover' }),
  });
  if (reply.status !== 401) throw unexpected(reply, '401');
  const named = /resource_metadata="([^"]+)"/.exec(reply.headers.get('www-authenticate') ?? '')?.[1];
  if (named && URL.parse(named)) return named;
  throw new ReacherError('bad_reply', `${mcpUrl} answers 401, but names no metadata in WWW-Authenticate`, {
    hint: 'Have the proxy pass that header on, and ask for no sign-in of its own.',
  });
}

async function issuerOf(ask: Ask, metadataUrl: string, mcpUrl: string, headers = {}): Promise<string> {
  const reply = await ask(metadataUrl, { headers });
  const metadata = reply.status === 200 ? readJsonAs(resourceSchema, reply.text) : undefined;
  if (!metadata) throw unexpected(reply, 'resource metadata');
  if (metadata.resource === mcpUrl) return metadata.authorization_servers[0];
  throw new ReacherError('bad_reply', `It names the resource ${metadata.resource}, and Claude insists on ${mcpUrl}`);
}

/** In the order of the MCP specification: RFC 8414, then OpenID Connect with the issuer's path after and before. */
async function serverOf(ask: Ask, issuer: string): Promise<Server> {
  const { origin, pathname } = new URL(issuer);
  const path = pathname.replace(/\/$/, '');
  const urls = new Set([
    `${origin}/.well-known/oauth-authorization-server${path}`,
    `${origin}/.well-known/openid-configuration${path}`,
    `${origin}${path}/.well-known/openid-configuration`,
  ]);
  let failure: ReacherError | undefined;
  for (const url of urls) {
    const reply = await ask(url);
    const server = reply.status === 200 ? readJsonAs(serverSchema, reply.text) : undefined;
    if (server?.issuer === issuer) return server;
    if (server)
      throw new ReacherError('bad_reply', `${issuer} calls itself ${server.issuer}; the two must be identical`);
    failure = unexpected(reply, "an authorization server's metadata");
  }
  throw failure;
}

function judgeServer(server: Server): Observation {
  if (!server.code_challenge_methods_supported?.includes('S256')) {
    return fail('It does not list PKCE with S256', 'Turn PKCE on at that server: MCP clients refuse one without it.');
  }
  if (server.client_id_metadata_document_supported && server.token_endpoint_auth_methods_supported?.includes('none')) {
    return ok('It offers PKCE, and takes client ID metadata documents');
  }
  if (server.registration_endpoint) return ok('It offers PKCE and dynamic registration');
  return warn(
    'Claude cannot register there by itself',
    "Turn on dynamic registration, or register a client and enter its ID in the connector's advanced settings.",
  );
}

/** A request that names no grant changes nothing, and must get an error in JSON (RFC 6749, section 5.2). */
async function tryTokenEndpoint(ask: Ask, url: string, headers = {}): Promise<void> {
  const reply = await ask(url, { method: 'POST', headers, body: new URLSearchParams() });
  const isRefusal = [400, 401].includes(reply.status) && readJsonAs(z.object({}), reply.text);
  if (!isRefusal) throw unexpected(reply, 'an OAuth error');
}

async function tryAgents(ask: Ask, mcpUrl: string, metadataUrl: string, tokenUrl: string): Promise<Observation> {
  for (const agent of CLAUDE_AGENTS) {
    const headers = { 'user-agent': agent };
    try {
      await challengeOf(ask, mcpUrl, headers);
      await issuerOf(ask, metadataUrl, mcpUrl, headers);
      await tryTokenEndpoint(ask, tokenUrl, headers);
    } catch (error) {
      if (!(error instanceof ReacherError)) throw error;
      const fix =
        'In the CDN or firewall in front, turn off the blocking of AI bots for this host, or exempt that agent.';
      return warn(`To the user agent ${agent}, ${error.message}`, fix);
    }
  }
  return ok(`${CLAUDE_AGENTS.join(' and ')} get the same answers`);
}
