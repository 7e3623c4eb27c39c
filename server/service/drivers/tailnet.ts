import type { Drivers } from '../../core/ports/index.js';
import type { DeviceDirectory } from '../../core/ports/tailnet.js';
import { createTailnetApi, type TailnetAccount } from '../../reach/tailnet/api.js';
import { createDirectory } from '../../reach/tailnet/directory.js';
import { createTailnetDriver } from '../../reach/tailnet/driver.js';
import { withoutOwnDevice } from '../../reach/tailnet/own-device.js';
import type { Config } from '../../settings/config.js';
import type { Services } from '../services.js';

export function setUpTailnet({ config, agents, publicUrl, log }: Services): {
  directory: DeviceDirectory;
  driver: Drivers['tailnet'];
} {
  const account = accountOf(config);
  if (!account) return { directory: { devices: async () => [] }, driver: createTailnetDriver({}) };

  // An admin typed the API's address, so it may be private, as a Headscale server's often is.
  const { list, scrub } = createTailnetApi(account, agents.dispatcher(true));
  const { hostname } = new URL(publicUrl);
  const ownNames = [config.TAILNET_OWN_DEVICE, ...(hostname.endsWith('.ts.net') ? [hostname] : [])];
  const directory = createDirectory(async () => withoutOwnDevice(await list(), ownNames), log);
  return {
    directory,
    driver: createTailnetDriver({ tailnet: { directory, scrub, close: directory.close } }),
  };
}

export function accountOf(config: Config): TailnetAccount | undefined {
  const { TAILNET_PROVIDER: provider, TAILSCALE_API_URL: url, TAILSCALE_API_KEY: key } = config;
  const { TAILSCALE_OAUTH_CLIENT_ID: clientId, TAILSCALE_OAUTH_CLIENT_SECRET: clientSecret } = config;
  const secret = key ?? clientSecret;
  return secret ? { provider, url, secret, clientId } : undefined;
}
