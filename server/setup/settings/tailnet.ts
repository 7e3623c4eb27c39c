import { z } from 'zod';
import { baseUrl } from './kinds.js';

export const tailnetSettings = {
  TAILSCALE_API_KEY: z.string().optional(),
  TAILSCALE_API_URL: baseUrl.default('https://api.tailscale.com'),
};
