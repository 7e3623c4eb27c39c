import { z } from 'zod';
import { PROVIDERS } from '../core/device.js';
import { choice, line } from '../core/input.js';
import { baseUrl } from './kinds.js';

const TAILSCALE_API = 'https://api.tailscale.com';

const secret = z.string().regex(/^[!-~]{1,1000}$/, 'expected up to 1,000 ASCII characters without spaces');

export const tailnetSettings = {
  TAILSCALE_API_KEY: secret
    .refine((key) => !key.startsWith('tskey-auth-'), 'this is an auth key, which joins devices; use a tskey-api- key')
    .refine((key) => !key.startsWith('tskey-client-'), 'this belongs in TAILSCALE_OAUTH_CLIENT_SECRET')
    .optional(),
  TAILSCALE_OAUTH_CLIENT_ID: line(200).optional(),
  TAILSCALE_OAUTH_CLIENT_SECRET: secret.optional(),
  // The providers' own pages give the API's address with its version.
  TAILSCALE_API_URL: baseUrl.transform((url) => url.replace(/\/api\/v[12]$/, '')).default(TAILSCALE_API),
  TAILNET_PROVIDER: choice(PROVIDERS).default('tailscale'),
  TS_SOCKET: z.string().optional(),
  TAILNET_OWN_DEVICE: line(253).default('reacher'),
};

export function tailnetConflicts(settings: z.infer<z.ZodObject<typeof tailnetSettings>>): string[] {
  const { TAILNET_PROVIDER: provider, TAILSCALE_API_URL: url, TAILSCALE_API_KEY: key } = settings;
  const { TAILSCALE_OAUTH_CLIENT_ID: clientId, TAILSCALE_OAUTH_CLIENT_SECRET: clientSecret } = settings;
  if (Boolean(clientId) !== Boolean(clientSecret)) {
    return ['TAILSCALE_OAUTH_CLIENT_ID and TAILSCALE_OAUTH_CLIENT_SECRET are set together'];
  }
  if (key && clientId) return ['Set TAILSCALE_API_KEY or TAILSCALE_OAUTH_CLIENT_ID, not both'];
  if (provider === 'headscale' && (!key || url === TAILSCALE_API)) {
    return ["TAILNET_PROVIDER: headscale needs its server's address in TAILSCALE_API_URL, and TAILSCALE_API_KEY"];
  }
  return [];
}
