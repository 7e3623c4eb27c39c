import { once } from 'node:events';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { freePort } from '../../support/loopback.ts';
import { hasNamespaces, startNamespace } from '../../support/namespaces.ts';
import { program } from '../../support/programs.ts';
import { OWNER, startReacher } from '../../support/reacher.ts';
import { hasSshd, startSshd } from '../../support/sshd.ts';

const TOKEN = 'token-of-the-inner-api-0123456789';
const API = `require('http').createServer((request, response) => {
  const allowed = request.headers.authorization === 'Bearer ${TOKEN}';
  response.writeHead(allowed ? 200 : 401).end(require('fs').readlinkSync('/proc/self/ns/net'));
}).listen(process.argv[1], '127.0.0.1', () => console.log('up'))`;

// Three networks in a row. None is joined to this machine's, and the first has no route to the third.
describe.skipIf(!hasSshd || !hasNamespaces)('where no direct route exists', () => {
  let reacher, owner, networks, servers, webNetwork, apiPort;

  beforeAll(async () => {
    reacher = await startReacher();
    owner = await reacher.member(OWNER);
    networks = await Promise.all([startNamespace(), startNamespace(), startNamespace()]);
    networks[0].join(networks[1], '198.51.100.1', '198.51.100.2');
    networks[1].join(networks[2], '198.51.100.5', '198.51.100.6');
    servers = [];
    for (const namespace of networks) servers.push(await startSshd({ namespace }));
    const [outer, inner, web] = servers;
    const port = await networks[0].door([program('sshd'), '-i', '-e', '-f', join(outer.dir, 'config')]);
    await outer.register(reacher, 'outer', [owner], { port });
    await inner.register(reacher, 'inner', [owner], { address: '198.51.100.2', via: 'outer' });
    await web.register(reacher, 'web', [owner], { address: '198.51.100.6', via: 'inner' });
    await web.register(reacher, 'web-shortcut', [], { address: '198.51.100.6', via: 'outer' });
    await reacher.rule('allow', { member: OWNER, host: 'web*' });

    apiPort = await freePort();
    await once(networks[2].run([process.execPath, '-e', API, String(apiPort)]).stdout, 'data');
    webNetwork = String(await once(networks[2].run(['readlink', '/proc/self/ns/net']).stdout, 'data')).trim();
  });
  afterAll(async () => {
    await reacher.stop();
    for (const server of servers) await server.stop();
    for (const network of networks) network.stop();
  });

  test('a command runs on a host two hops away, which one hop does not reach', async () => {
    const command = 'readlink /proc/self/ns/net';
    expect(await owner.call('ssh_exec', { hostname: 'web', command })).toMatchObject({ stdout: `${webNetwork}\n` });
    expect(await owner.call('ssh_exec', { hostname: 'web-shortcut', command })).toMatchObject({
      code: 'unreachable',
      error: expect.stringContaining('cannot be reached from outer'),
    });
  });

  test("a token-protected API on that host's loopback answers", async () => {
    const url = `http://127.0.0.1:${apiPort}`;
    await reacher.cli(`connection add inner-api --origin ${url} --via web`);
    await reacher.api('PUT', '/credentials/inner-api', { shared: true, secret: TOKEN });
    await reacher.rule('allow', { member: OWNER, connection: 'inner-api' });
    expect(await owner.call('fetch_external', { url })).toMatchObject({ status: 200, body: webNetwork });
  });
});
