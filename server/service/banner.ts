import { LOOPBACK_HOSTS } from '../auth/resource.js';
import type { Services } from './services.js';

/** What a person needs to know after a start. */
export function banner({ config, store, owner, publicUrl }: Services, ownerLink: string | undefined): string {
  const mcpUrl = `${publicUrl}/mcp`;
  const { hostname, port } = new URL(publicUrl);
  const where = store.engine === 'embedded' ? `embedded database in ${config.REACHER_DATA_DIR}` : 'Postgres';
  const forClaudeAi = LOOPBACK_HOSTS.includes(hostname)
    ? [
        `Claude.ai needs a public https URL. Open a tunnel, such as "tailscale funnel ${port}" or`,
        `"cloudflared tunnel --url ${publicUrl}", set PUBLIC_URL to its address, and restart.`,
      ]
    : ['In Claude.ai, add the MCP URL under Settings > Connectors > Add custom connector.'];
  return [
    `Reacher is running (${where})${config.DRY_RUN ? ', with DRY_RUN on' : ''}.`,
    '',
    `  MCP URL   ${mcpUrl}`,
    `  Console   ${publicUrl}/`,
    ...(ownerLink ? ['', `Set the password of ${owner.email} with this one-time link:`, `  ${ownerLink}`] : []),
    '',
    'Connect Claude Code:',
    `  claude mcp add --transport http reacher ${mcpUrl}`,
    '',
    'Or call it with curl:',
    `  curl ${mcpUrl} -H "Authorization: Bearer $(npx reacher token create ${owner.email})" \\`,
    `    -H 'Content-Type: application/json' -d '{"jsonrpc":"2.0","id":1,"method":"tools/list"}'`,
    '',
    ...forClaudeAi,
    '',
  ].join('\n');
}
