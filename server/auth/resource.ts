/** The one scope: use of /mcp under the member's rules. */
export const SCOPE = 'mcp';

export const MCP_PATHS = ['/mcp', '/mcp/'];

export const LOOPBACK_HOSTS: readonly string[] = ['localhost', '127.0.0.1', '[::1]'];

/**
 * The URLs of /mcp that a token may be made for; the first is the public one. A client insists on the URL as its
 * user typed it, and on loopback people type any of three names.
 */
export function resourcesOf(publicUrl: string): [string, ...string[]] {
  const { protocol, hostname, port } = new URL(publicUrl);
  const aliases = LOOPBACK_HOSTS.includes(hostname) ? LOOPBACK_HOSTS.filter((host) => host !== hostname) : [];
  return [`${publicUrl}/mcp`, ...aliases.map((host) => new URL('/mcp', `${protocol}//${host}:${port}`).href)];
}

/** Which of `resources` a client means. Some name the bare origin, and MCP asks us to accept any case of scheme and host. */
export function resourceMeant(resources: readonly string[], named: string): string | undefined {
  const url = URL.parse(named)?.href.replace(/\/$/, '');
  return resources.find((it) => it === url || it === `${url}/mcp`);
}
