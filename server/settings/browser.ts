import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { z } from 'zod';
import { wholeNumber } from './kinds.js';

export const browserSettings = {
  BROWSER_CDP_HOST: z
    .string()
    .regex(
      /^(?:[\w.-]+|\[?[\da-f]*:[\da-f]*:[\da-f:.]*\]?)$/i,
      'expected a host name or address, without a scheme or port',
    )
    .optional(),
  BROWSER_CDP_PORT: wholeNumber(1, 65_535).optional(),
  BROWSER_EXECUTABLE: z
    .string()
    .refine(existsSync, 'there is no such file')
    .transform((path) => resolve(path))
    .optional(),
  /** Both follow the machine's memory unless they are set. */
  BROWSER_MEMORY_MB: wholeNumber(256, 1_000_000).optional(),
  BROWSER_MAX_SESSIONS: wholeNumber(1, 1_000).optional(),
  BROWSER_MAX_PER_MEMBER: wholeNumber(1, 100).default(3),
  BROWSER_IDLE_SECONDS: wholeNumber(1, 86_400).default(900),
  BROWSER_COMMAND_SECONDS: wholeNumber(1, 45).default(40),
  /** Where Chromium is looked for. */
  PATH: z.string().default(''),
};

/** Where a browser listens that Reacher attaches to, if the settings name one. */
export function attachedBrowser(
  settings: z.infer<z.ZodObject<typeof browserSettings>>,
): { host: string; port: number } | undefined {
  const { BROWSER_CDP_HOST: host, BROWSER_CDP_PORT: port } = settings;
  return host || port ? { host: host ?? '127.0.0.1', port: port ?? 9222 } : undefined;
}
