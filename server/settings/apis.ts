import { z } from 'zod';
import { parsedBy } from '../core/input.js';
import { baseUrl, listOf, originPattern } from './kinds.js';
import { parseTokenMap } from './token-map.js';

export const apiSettings = {
  PROXY_ALLOWED_DOMAINS: listOf(originPattern),
  FETCH_EXTERNAL_TOKEN_MAP: z.string().transform(parsedBy(parseTokenMap)).default({}),
  GITHUB_TOKEN: z.string().optional(),
  GITHUB_API_URL: baseUrl.default('https://api.github.com'),
};
