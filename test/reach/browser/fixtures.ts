import { execFileSync } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { freePort, startUpstream } from '../../support/loopback.ts';

/** A site whose pages are HTML, or functions that answer for themselves. */
export function startSite(pages, tls = undefined) {
  return startUpstream((request, response) => {
    const page = pages[request.url.split('?')[0]] ?? '<title>Empty</title>';
    const html = typeof page === 'function' ? page(request, response) : page;
    if (typeof html === 'string') response.setHeader('content-type', 'text/html; charset=utf-8').end(html);
  }, tls);
}

/** STUN has a magic cookie (RFC 8489, 5), and QUIC starts with a long header (RFC 9000, 17.2). */
function kindOf(datagram) {
  if (datagram.toString('hex', 4, 8) === '2112a442') return 'stun';
  return datagram[0] & 0x80 ? 'quic' : 'udp';
}

/** Notes the kinds of whatever arrives at one port, over TCP or UDP. */
export async function startTrap() {
  const hits = new Set();
  const tcp = createServer((socket) => {
    hits.add('tcp');
    socket.destroy();
  });
  const port = await freePort();
  await once(tcp.listen(port, '127.0.0.1'), 'listening');
  const udp = createSocket('udp4', (datagram) => hits.add(kindOf(datagram))).bind(port, '127.0.0.1');
  await once(udp, 'listening');
  return { port, hits: () => [...hits].sort(), stop: () => [tcp.close(), udp.close()] };
}

/** Adds a member, whose `browse` runs commands in one of their sessions. */
export async function browsingMember(reacher, email) {
  const member = await reacher.member(email);
  return { ...member, browse: (command, session) => member.call('browser', { command, session }) };
}

export const quote = (text) => `"${text.replace(/["\\]/g, '\\$&')}"`;

export function refOf({ stdout }, name) {
  return `@${new RegExp(`"${name}" \\[.*?ref=(e\\d+)`).exec(stdout)[1]}`;
}

export function processes() {
  return execFileSync('ps', ['-eww', '-o', 'pid=,ppid=,pgid=,stat=,args='], { encoding: 'utf8', maxBuffer: 2 ** 26 })
    .split('\n')
    .map((line) => /^\s*(\d+)\s+(\d+)\s+(\d+) (\S+)\s+(.*)/s.exec(line))
    .filter((fields) => fields && !fields[4].startsWith('Z'))
    .map(([, pid, parent, group, , args]) => ({
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      args,
    }));
}

export function listeningPortsOf(pid) {
  const opened = (fd) => (existsSync(`/proc/${pid}/fd/${fd}`) ? readlinkSync(`/proc/${pid}/fd/${fd}`) : []);
  const held = existsSync(`/proc/${pid}`) ? readdirSync(`/proc/${pid}/fd`).flatMap(opened) : [];
  return ['/proc/net/tcp', '/proc/net/tcp6']
    .filter(existsSync)
    .flatMap((table) => readFileSync(table, 'utf8').split('\n'))
    .map((row) => row.trim().split(/\s+/))
    .filter((fields) => fields[3] === '0A' && held.includes(`socket:[${fields[9]}]`))
    .map((fields) => Number.parseInt(fields[1].split(':')[1], 16));
}

/** The Chromiums that one server started. */
export function browsersOf({ pid }) {
  return processes()
    .filter(({ parent, args }) => parent === pid && /--user-data-dir=\S+\/profile /.test(args))
    .map((it) => ({ ...it, dir: /--user-data-dir=(\S+)\/profile/.exec(it.args)[1] }));
}

export function daemonOf({ dir }) {
  return Number(readFileSync(join(dir, 'daemon', 'default.pid'), 'utf8'));
}

/** The processes and directories that remain of a browser. */
export function leftOf({ pid, dir, daemon }) {
  const running = processes().filter((it) => it.group === pid || it.pid === daemon || it.args.includes(dir));
  return [...running.map(({ args }) => args.slice(0, 80)), ...[dir].filter(existsSync)];
}
