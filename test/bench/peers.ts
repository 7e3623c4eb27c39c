// What Reacher is measured against, each in a process of its own: `upstream` or `baseline`. Prints its port.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { z } from 'zod';

const items = Array.from({ length: 12 }, (_, id) => ({
  id,
  title: `An item of the list, number ${id}`,
  state: 'open',
  labels: ['a', 'b'],
}));
const KILOBYTE = Buffer.from(JSON.stringify({ items }).padEnd(1024));

const PEERS = {
  upstream(_, response) {
    response.writeHead(200, { 'content-type': 'application/json', 'content-length': KILOBYTE.length }).end(KILOBYTE);
  },

  /** The stock SDK's stateless server, with no auth, rules or audit. */
  async baseline(request, response) {
    const server = new McpServer({ name: 'baseline', version: '1' });
    server.registerTool('fetch_external', { inputSchema: { url: z.string() } }, async ({ url }) => {
      const reply = await fetch(url);
      const result = {
        success: reply.ok,
        status: reply.status,
        headers: Object.fromEntries(reply.headers),
        body: await reply.json(),
      };
      return { content: [{ type: 'text', text: JSON.stringify(result) }] };
    });
    const transport = new StreamableHTTPServerTransport({ enableJsonResponse: true });
    response.on('close', () => server.close());
    await server.connect(transport);
    await transport.handleRequest(request, response, await json(request));
  },
};

const server = createServer({ keepAliveTimeout: 600_000 }, PEERS[process.argv[2]]);
server.listen(0, '127.0.0.1', () => console.log(server.address().port));
process.stdin.on('close', () => process.exit()).resume();
