import { X509Certificate } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import ipaddr from 'ipaddr.js';
import { z } from 'zod';
import { messageOf, ReacherError } from '../core/errors.js';
import { parsedBy } from '../core/input.js';
import type { Exemption, Network } from '../core/ports/network.js';
import { filePath } from './server.js';

const PEM = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/** The message never repeats the value, which may hold a password. */
function parseProxy(text: string): URL {
  const url = URL.parse(text.includes('://') ? text : `http://${text}`);
  if (url && /^https?:$/.test(url.protocol) && url.pathname === '/' && !url.search && !url.hash) return url;
  const form = 'http://host:port or https://host:port, with any user:password@ percent-encoded';
  throw new ReacherError('invalid_setting', `expected an HTTP proxy: ${form}`);
}

function parseExemption(text: string): Exemption {
  if (ipaddr.isValidCIDR(text) || ipaddr.IPv6.isValid(text)) return { pattern: text };
  const [, name, bracketed, port] = /^(?:\*?\.)?(?:(\*|[\w.-]+?)\.?|\[([\da-f:.]+)\])(?::(\d+))?$/.exec(text) ?? [];
  const pattern = name ?? bracketed;
  if (pattern) return { pattern, port: port ? Number(port) : undefined };
  throw new ReacherError('invalid_setting', `"${text}" is not a domain, an address, a range such as 10.0.0.0/8, or *`);
}

/** A bundle in PEM, or one certificate in DER, as Windows exports it. */
function readAuthorities(path: string): string[] {
  try {
    const bytes = readFileSync(path);
    return (bytes.toString().match(PEM) ?? [bytes]).map((one) => new X509Certificate(one).toString());
  } catch (cause) {
    throw new ReacherError('invalid_setting', `no certificates can be read from ${path}: ${messageOf(cause)}`);
  }
}

/** A system's bundle always holds some that have expired, which the doctor would blame on REACHER_CA_FILE. */
function isCurrent(pem: string): boolean {
  return Date.parse(new X509Certificate(pem).validTo) > Date.now();
}

export const networkSettings = {
  HTTPS_PROXY: z.string().transform(parsedBy(parseProxy)).optional(),
  HTTP_PROXY: z.string().transform(parsedBy(parseProxy)).optional(),
  NO_PROXY: z
    .string()
    .default('')
    .transform((text) =>
      text
        .toLowerCase()
        .split(/[\s,;]+/)
        .filter(Boolean),
    ),
  REACHER_CA_FILE: filePath.transform(parsedBy(readAuthorities)).optional(),
  NODE_EXTRA_CA_CERTS: z.string().optional(),
};

export function networkOf(settings: z.infer<z.ZodObject<typeof networkSettings>>): Network {
  const { HTTP_PROXY: http, HTTPS_PROXY: https, REACHER_CA_FILE: own, NODE_EXTRA_CA_CERTS: extra } = settings;
  // Node forgets its own extra file wherever authorities are named.
  const nodes = own && extra && existsSync(extra) ? readAuthorities(extra).filter(isCurrent) : [];
  try {
    const exemptions = http || https ? settings.NO_PROXY.map(parseExemption) : [];
    return { proxies: { http, https }, exemptions, authorities: [...(own ?? []), ...nodes] };
  } catch (error) {
    throw new ReacherError('invalid_setting', `NO_PROXY: ${messageOf(error)}`);
  }
}

/** Programs differ on the case of these names. Where both are set the lower one wins, as it does in curl. */
export function withProxyNames<T>(variables: Record<string, T>): Record<string, T> {
  const entries = Object.entries(variables);
  const isLower = ([name]: [string, T]): boolean => /^(https?|no)_proxy$/.test(name);
  const raised = entries.filter((it) => isLower(it) && it[1]).map(([name, value]) => [name.toUpperCase(), value]);
  return Object.fromEntries([...entries.filter((it) => !isLower(it)), ...raised]);
}
