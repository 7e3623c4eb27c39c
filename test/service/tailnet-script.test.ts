// tailnet.sh and the doctor, against stand-ins for Tailscale's two programs and its local API.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { checkTailscaled } from '../../server/service/doctor/tailscaled.ts';
import { scratchDir, sendJson } from '../support/loopback.ts';

test('the SOCKS5 port opens only after a join with shields up, and again after tailscaled exits', async () => {
  const dir = scratchDir();
  const write = (name, text) => writeFileSync(join(dir, name), text, { mode: 0o755 });
  write('log', '');
  write(
    'tailscaled',
    '#!/bin/sh\necho $$ > pid\necho "daemon $*" >> log\necho "$*" | grep -q socks5 || touch up\nexec sleep 120',
  );
  // Like the real one it waits for the daemon. Its first attempt fails.
  write(
    'tailscale',
    '#!/bin/sh\nuntil rm up; do sleep 0.1; done\necho "join $*" >> log\n[ -e tried ] || ! touch tried',
  );
  const env = {
    PATH: `${dir}:/usr/bin:/bin`,
    TS_STATE_DIR: dir,
    TS_SOCKET: 'socket',
    TS_SOCKS5_SERVER: ':1055',
    TS_AUTHKEY: 'tskey-auth-secret',
    TS_LOGIN_SERVER: 'https://headscale.example',
    TS_RETRY_SECONDS: '0',
  };
  const script = spawn('sh', [join(process.cwd(), 'tailnet.sh')], { cwd: dir, env, stdio: 'ignore' });
  onTestFinished(() => void script.kill());
  const read = (name) => readFileSync(join(dir, name), 'utf8').trim();
  const steps = () => read('log').replace(/^(\w+) .*/gm, (line, step) => (line.includes('--socks5') ? 'socks' : step));

  await expect.poll(steps).toBe('daemon\njoin\ndaemon\njoin\nsocks');
  expect(read('log')).toMatch(/ up --reset --shields-up .*--login-server=https:\/\/headscale.example$/m);
  expect(read('log')).not.toContain(env.TS_AUTHKEY);
  const [, key] = /--auth-key=file:(\S+)/.exec(read('log'));
  expect([readFileSync(key, 'utf8'), statSync(key).mode & 0o777]).toEqual([env.TS_AUTHKEY, 0o600]);
  write('log', '');
  process.kill(Number(read('pid')));
  await expect.poll(steps).toBe('daemon\njoin\nsocks');

  script.kill();
  await once(script, 'exit');
  expect(() => process.kill(Number(read('pid')), 0)).toThrow('ESRCH');
  expect(existsSync(key)).toBe(false);
});

test('Compose and the image for Fly both start tailscaled with that script', () => {
  expect(readFileSync('docker-compose.yml', 'utf8')).toMatch(/command: \[sh, \/tailnet.sh\]/);
  expect(readFileSync('Dockerfile', 'utf8')).toMatch(/^CMD .*tailnet.sh &/m);
});

test.each([
  ['Running', true, /^ok: .*100.64.0.1/],
  ['Running', false, /^fail: .*inbound.*--shields-up/],
  ['NeedsMachineAuth', true, /^fail: .*awaits approval/],
  ['NeedsLogin', true, /^fail: .*TS_AUTHKEY/],
  [undefined, true, /^fail: It does not answer/],
])('the doctor reads the state %s, with shields up: %s', async (BackendState, ShieldsUp, expected) => {
  const path = join(scratchDir(), 'socket');
  const server = createServer(({ url, headers }, response) => {
    if (headers.host !== 'local-tailscaled.sock') return response.writeHead(403).end();
    sendJson(response, url.endsWith('/prefs') ? { ShieldsUp } : { BackendState, TailscaleIPs: ['100.64.0.1'] });
  });
  if (BackendState) await once(server.listen(path), 'listening');
  const { status, message, fix } = await checkTailscaled(path);
  server.close();
  expect(`${status}: ${message} ${fix}`).toMatch(expected);
});
