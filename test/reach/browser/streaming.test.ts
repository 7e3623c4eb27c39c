import { once } from 'node:events';
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { WebSocket } from 'ws';
import { hasChromium } from '../../support/chromium.ts';
import { startReacher } from '../../support/reacher.ts';
import { browsingMember, startSite } from './fixtures.ts';

/** Holds the next daemon at its start, while its streaming port is open, until `release`. */
function holdNextStart(binary) {
  const [real, port, go] = ['real', 'port', 'go'].map((name) => `${binary}.${name}`);
  renameSync(binary, real);
  const script = `#!/bin/sh
    if [ "$1" = stream ]; then
      "${real}" stream status; /bin/cp default.stream "${port}"
      while [ -e "${port}" ] && [ ! -e "${go}" ]; do /bin/sleep 0.05; done
    fi
    exec "${real}" "$@"`;
  writeFileSync(binary, script, { mode: 0o700 });
  const read = () => existsSync(port) && Number(readFileSync(port, 'utf8'));
  return { port: () => vi.waitUntil(read, { timeout: 30_000 }), release: () => writeFileSync(go, '') };
}

/** Connects now. The function that it gives sends a request later, and gives all that comes back. */
async function waitingAt(port) {
  const socket = connect(port, '127.0.0.1').on('error', () => socket.destroy());
  const closed = new Promise((done) => socket.on('close', done));
  let heard = '';
  socket.on('data', (chunk) => {
    heard += chunk;
  });
  await once(socket, 'connect');
  return async (line, body = '') => {
    const host = `127.0.0.1:${port}`;
    socket.write(
      `${line} HTTP/1.1\r\nHost: ${host}\r\nOrigin: http://${host}\r\nContent-Length: ${body.length}\r\n\r\n${body}`,
    );
    await closed;
    return heard;
  };
}

test.skipIf(!hasChromium)(
  "agent-browser's streaming port obeys no command, and no connection to it gets to the page",
  async () => {
    const [reacher, site] = await Promise.all([startReacher(), startSite({ '/': '<title>Payroll</title>' })]);
    onTestFinished(() => Promise.all([reacher.stop(), site.stop()]));
    await reacher.rule('allow', { everyone: true, site: site.origin });
    const ada = await browsingMember(reacher, 'ada@example.com');
    await ada.browse('open about:blank\nclose');

    const start = holdNextStart(join(reacher.dir, 'bin', 'agent-browser'));
    const opening = ada.browse(`open ${site.origin}`);
    const port = await start.port();
    const [tabs, command] = [await waitingAt(port), await waitingAt(port)];
    const [viewer, seen] = [new WebSocket(`ws://127.0.0.1:${port}`), []];
    viewer.on('message', (data) => seen.push(String(data))).on('error', () => viewer.terminate());
    await once(viewer, 'open');
    const early = await (await waitingAt(port))('POST /api/command', '{"action":"stream_status"}');
    start.release();
    expect(early).toMatch(/denied by policy/);

    expect(await opening).toMatchObject({ success: true, stdout: expect.stringContaining('Payroll') });
    expect({
      viewer: [viewer.readyState, seen.filter((text) => /Payroll|"frame"/.test(text))],
      tabs: await tabs('GET /api/tabs'),
      command: await command('POST /api/command', '{"action":"title"}'),
    }).toEqual({ viewer: [WebSocket.CLOSED, []], tabs: '', command: '' });
  },
);
