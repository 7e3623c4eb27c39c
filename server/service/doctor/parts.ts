import { examine, type Finding, fail, type Observation, ok, skip } from '../../core/finding.js';
import type { Agents } from '../../net/agents.js';
import type { Guard } from '../../net/guard.js';
import { createTailnetApi } from '../../reach/tailnet/api.js';
import type { Config } from '../../settings/config.js';
import type { Store } from '../../store/engine/db.js';
import { accountOf } from '../drivers/tailnet.js';
import { checkBrowsers } from './browser.js';
import { checkIssuers } from './issuers.js';
import { checkNetwork } from './network.js';
import { checkStore } from './store.js';
import { checkTailscaled } from './tailscaled.js';

type Parts = { config: Config; guard: Guard; agents: Agents };

/** What the settings alone describe, and so can be checked with or without a running service. */
export async function checkParts(parts: Parts, store: Promise<Store> | Store | undefined): Promise<Finding[]> {
  const { config, guard, agents } = parts;
  const socket = config.TS_SOCKET;
  const findings = await Promise.all([
    checkStore(config, store),
    ...checkBrowsers(config, guard),
    examine('tailnet', 'Check the TAILSCALE_ settings.', () => checkTailnet(parts)),
    ...(socket ? [examine('tailscaled', 'Check TS_SOCKET.', () => checkTailscaled(socket))] : []),
    ...checkNetwork(config.network, guard),
    ...checkIssuers(config, agents),
  ]);
  return findings.flat();
}

async function checkTailnet({ config, guard, agents }: Parts): Promise<Observation> {
  const account = accountOf(config);
  if (!account) return skip('None is set up');
  const devices = await createTailnetApi(account, agents.dispatcher(true)).list();
  const online = devices.filter(({ status }) => status === 'online');
  const listed = `${online.length} of ${devices.length} devices are online`;
  if (!config.TS_SOCKS5_SERVER) return ok(listed);
  return guard.connect({ ...config.TS_SOCKS5_SERVER, allowPrivate: true }).then(
    (socket) => {
      socket.destroy();
      return ok(`${listed}, and the SOCKS5 port is open`);
    },
    ({ message }: Error) => fail(`${listed}, but ${message}`, 'Start tailscaled, or correct TS_SOCKS5_SERVER.'),
  );
}
