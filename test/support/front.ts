import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, chownSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort, scratchDir } from './loopback.ts';
import { unprivileged } from './postgres.ts';
import { program } from './programs.ts';

function accepts(port) {
  const socket = connect(port, '127.0.0.1');
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

/** Runs a program in a directory of `files`, and resolves to its `stop` once it listens on `port`. */
async function run(name, argsIn, files, port) {
  const dir = scratchDir();
  if (unprivileged.uid) chownSync(dir, unprivileged.uid, unprivileged.gid);
  for (const [file, text] of Object.entries(files)) {
    writeFileSync(join(dir, file), text);
    chmodSync(join(dir, file), 0o644);
  }
  const child = spawn(program(name), argsIn(dir), { ...unprivileged, cwd: dir, stdio: ['ignore', 'ignore', 'pipe'] });
  const exited = once(child, 'close');
  let log = '';
  child.stderr.on('data', (text) => {
    log += text;
  });
  while (!(await accepts(port))) {
    if (child.exitCode !== null) throw new Error(`${name} did not start: ${log}`);
    await sleep(50);
  }
  return async () => {
    child.kill();
    await exited;
    rmSync(dir, { recursive: true });
  };
}

const NGINX_START = `
    daemon off; master_process off; pid pid; error_log stderr;
    events {}
    http {
      access_log off;
      ${['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((it) => `${it}_temp_path ${it};`).join(' ')}`;
const nginxArgs = (dir) => ['-p', dir, '-c', 'conf', '-e', 'stderr'];

/** nginx as docs/deployment.md sets it up, in round robin over `urls`. Each reply names its replica in X-Replica. */
export async function startNginx(port, urls) {
  const config = `${NGINX_START}
      upstream reacher { ${urls.map((url) => `server ${new URL(url).host};`).join(' ')} }
      server {
        listen 127.0.0.1:${port};
        client_max_body_size 4m;
        location / {
          proxy_pass http://reacher;
          proxy_http_version 1.1;
          proxy_buffering off;
          proxy_set_header Host $http_host;
          proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
          add_header X-Replica $upstream_addr always;
        }
      }
    }`;
  return { stop: await run('nginx', nginxArgs, { conf: config }, port) };
}

/** PgBouncer in transaction mode. Its few server connections take turns, so that no state of a session can last. */
export async function startPgBouncer(databaseUrl) {
  const [url, port] = [new URL(databaseUrl), await freePort()];
  const config = [
    '[databases]',
    `* = host=${url.hostname} port=${url.port}`,
    '[pgbouncer]',
    'listen_addr = 127.0.0.1',
    `listen_port = ${port}`,
    'unix_socket_dir =',
    'auth_type = trust',
    'auth_file = users',
    'pool_mode = transaction',
    'default_pool_size = 3',
    'server_round_robin = 1',
  ];
  const files = { conf: `${config.join('\n')}\n`, users: `"${url.username}" ""\n` };
  url.port = String(port);
  return { url: url.href, stop: await run('pgbouncer', () => ['conf'], files, port) };
}

/** nginx that says hello over https, on each port with its own certificate, and over http on `plainPort`. */
export async function startTlsNginx(plainPort, sites) {
  const hello = 'default_type text/html; return 200 "<title>Hello over $scheme</title>$http_proxy_authorization";';
  const servers = sites.map(
    ({ port }) =>
      `server { listen 127.0.0.1:${port} ssl; ssl_certificate ${port}.crt; ssl_certificate_key ${port}.key; ${hello} }`,
  );
  const conf = `${NGINX_START} ${servers.join('\n')} server { listen 127.0.0.1:${plainPort}; ${hello} } }`;
  const files = sites.flatMap(({ port, cert, key }) => [
    [`${port}.crt`, cert],
    [`${port}.key`, key],
  ]);
  return { stop: await run('nginx', nginxArgs, { conf, ...Object.fromEntries(files) }, plainPort) };
}

/** tinyproxy with a password. Like most proxies it opens tunnels only to some ports. `log` names each request. */
export async function startTinyproxy(user, password, tunnelPorts) {
  const port = await freePort();
  const lines = [
    `Port ${port}`,
    'Listen 127.0.0.1',
    'LogFile "log"',
    'LogLevel Connect',
    `BasicAuth ${user} ${password}`,
  ];
  const conf = `${[...lines, ...tunnelPorts.map((it) => `ConnectPort ${it}`)].join('\n')}\n`;
  let folder;
  const argsIn = (dir) => {
    folder = dir;
    return ['-d', '-c', join(dir, 'conf')];
  };
  const stop = await run('tinyproxy', argsIn, { conf }, port);
  return { port, stop, log: () => readFileSync(join(folder, 'log'), 'utf8') };
}
