import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { isIP, type Socket } from 'node:net';
import { unescape as percentDecoded } from 'node:querystring';
import { type SecureContext, connect as startTls } from 'node:tls';
import ipaddr from 'ipaddr.js';
import { messageOf, ReacherError } from '../core/errors.js';
import type { Exemption } from '../core/ports/network.js';
import { addressesOf, CONNECT_TIMEOUT_MS, dial, unbracketed } from './dial.js';

const CHECK = 'An admin should check HTTPS_PROXY and HTTP_PROXY.';

/** Whether NO_PROXY names this target. As in curl, a range covers addresses, not the names that lead to them. */
export function isExempt(exemptions: readonly Exemption[], host: string, port: number): boolean {
  const name = unbracketed(host).replace(/\.$/, '');
  return exemptions.some(({ pattern, port: only = port }) => only === port && covers(pattern, name));
}

function covers(pattern: string, name: string): boolean {
  if (pattern === '*') return true;
  if (!isIP(name)) return name === pattern || name.endsWith(`.${pattern}`);
  const ip = ipaddr.process(name);
  if (isIP(pattern)) return ipaddr.process(pattern).toString() === ip.toString();
  const range = ipaddr.isValidCIDR(pattern) ? ipaddr.parseCIDR(pattern) : undefined;
  return range?.[0].kind() === ip.kind() && ip.match(range);
}

export function proxyHeaders({ username, password }: URL): Record<string, string> {
  const pair = Buffer.from(`${percentDecoded(username)}:${percentDecoded(password)}`).toString('base64');
  return username || password ? { 'proxy-authorization': `Basic ${pair}` } : {};
}

/** A socket to the proxy itself. The settings name it, so it may be anywhere. */
export async function dialProxy(proxy: URL, secureContext: SecureContext | undefined): Promise<Socket> {
  const secure = proxy.protocol === 'https:';
  const host = unbracketed(proxy.hostname);
  let socket: Socket | undefined;
  try {
    socket = await dial(host, Number(proxy.port) || (secure ? 443 : 80), await addressesOf(host));
    if (!secure) return socket;
    socket = startTls({ socket, host, servername: isIP(host) ? undefined : host, secureContext });
    await once(socket, 'secureConnect', { signal: AbortSignal.timeout(CONNECT_TIMEOUT_MS) });
    return socket;
  } catch (cause) {
    socket?.destroy();
    throw new ReacherError('unreachable', `The proxy cannot be reached: ${messageOf(cause)}`, { hint: CHECK, cause });
  }
}

/** Turns a socket to the proxy into one to `target`, a host and a port (RFC 9110, section 9.3.6). */
export async function tunnel(socket: Socket, proxy: URL, target: string): Promise<Socket> {
  const headers = { host: target, connection: 'keep-alive', ...proxyHeaders(proxy) };
  const asked = request({ createConnection: () => socket, method: 'CONNECT', path: target, headers });
  try {
    const answered = once(asked.end(), 'connect', { signal: AbortSignal.timeout(CONNECT_TIMEOUT_MS) });
    const { statusCode = 0 }: IncomingMessage = (await answered)[0];
    if (statusCode < 200 || statusCode > 299) throw refusal(statusCode, target);
    return socket;
  } catch (cause) {
    asked.on('error', () => socket.destroy());
    socket.destroy();
    if (cause instanceof ReacherError) throw cause;
    throw new ReacherError('unreachable', `The proxy opened no way to ${target}: ${messageOf(cause)}`, { hint: CHECK });
  }
}

function refusal(status: number, target: string): ReacherError {
  const hint =
    status === 407 || status === 401
      ? 'It wants a user and password. An admin should check those in HTTPS_PROXY and HTTP_PROXY.'
      : status >= 500
        ? 'The proxy cannot reach it. Check its name and port; if it is internal, an admin can list it in NO_PROXY.'
        : 'An admin can have the proxy allow it or, if it is internal, list it in NO_PROXY.';
  return new ReacherError('unreachable', `The proxy answered ${status} when asked for ${target}`, { hint });
}
