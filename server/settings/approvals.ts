import { z } from 'zod';
import { parseUrl } from '../core/formats/url.js';
import { parsedBy } from '../core/input.js';
import { wholeNumber } from './kinds.js';

// The URL is a secret, so no message quotes it.
const webhookUrl = z
  .string()
  .refine((url) => /^https?:\/\/[^\s\\]+$/i.test(url) && URL.parse(url), 'expected a URL that starts with https://')
  .transform(parsedBy((url: string) => parseUrl(url).href));

export const approvalSettings = {
  REACHER_APPROVAL_TTL_SECONDS: wholeNumber(1, 86_400).default(900),
  REACHER_APPROVAL_WAIT_SECONDS: wholeNumber(0, 30).default(10),
  REACHER_APPROVAL_WEBHOOK_URL: webhookUrl.optional(),
  REACHER_APPROVAL_WEBHOOK_SECRET: z.string().min(16, 'expected 16 characters or more').optional(),
};
