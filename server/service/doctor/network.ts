import { X509Certificate } from 'node:crypto';
import { examine, type Finding, type Observation, ok, warn } from '../../core/finding.js';
import type { Network } from '../../core/ports/network.js';
import type { Guard } from '../../net/guard.js';
import { dialProxy } from '../../net/proxy.js';

export function checkNetwork({ proxies, authorities }: Network, guard: Guard): Promise<Finding>[] {
  async function checkProxies(): Promise<Observation> {
    for (const proxy of [proxies.https, proxies.http])
      if (proxy) (await dialProxy(proxy, guard.secureContext)).destroy();
    const way = (proxy: URL | undefined): string => (proxy ? `through ${proxy.origin}` : 'direct');
    const said = `https goes ${way(proxies.https)}, and http ${way(proxies.http)}`;
    return proxies.https ? ok(said) : warn(said, 'HTTP_PROXY is for plain http alone. Set HTTPS_PROXY too.');
  }

  async function checkAuthorities(): Promise<Observation> {
    const current = authorities.filter((pem) => Date.parse(new X509Certificate(pem).validTo) > Date.now());
    const said = `Further certificate authorities that have not expired: ${current.length} of ${authorities.length}`;
    return current.length === authorities.length
      ? ok(said)
      : warn(said, 'Replace the expired ones in REACHER_CA_FILE, and restart.');
  }

  return [
    ...(proxies.http || proxies.https ? [examine('proxy', 'Check HTTPS_PROXY and HTTP_PROXY.', checkProxies)] : []),
    ...(authorities.length > 0 ? [examine('authorities', 'Check REACHER_CA_FILE.', checkAuthorities)] : []),
  ];
}
