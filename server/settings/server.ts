import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { z } from 'zod';
import { choice, flag } from '../core/input.js';
import { emailSchema } from '../core/member.js';
import { originUrl, wholeNumber } from './kinds.js';

export const filePath = z.string().transform((path) => resolve(path.replace(/^~(?=$|[\\/])/, homedir())));

export const masterKey = z
  .string()
  .regex(/^[\w+/-]{43}=?$/, 'expected 32 bytes in base64; make them with: openssl rand -base64 32')
  .transform((key) => Buffer.from(key, 'base64'));

/** What the CLI needs to find the service. */
export const cliSettings = {
  REACHER_DATA_DIR: filePath.prefault('~/.reacher'),
  REACHER_URL: originUrl.optional(),
  REACHER_TOKEN: z.string().optional(),
};

export const serverSettings = {
  HOST: z
    .string()
    .regex(/^[\w.:-]+$/, 'expected an address such as 127.0.0.1, 0.0.0.0 or ::')
    .default('127.0.0.1'),
  PORT: wholeNumber(0, 65_535).default(3000),
  PUBLIC_URL: originUrl.optional(),
  DATABASE_URL: z
    .string()
    .regex(/^postgres(ql)?:\/\//i, 'expected postgres://user:password@host/database')
    .optional(),
  DATABASE_POOL_SIZE: wholeNumber(2, 1_000).default(10),
  DATABASE_TIMEOUT_SECONDS: wholeNumber(1, 3_600).default(15),
  REACHER_MASTER_KEY: masterKey.optional(),
  REACHER_PREVIOUS_MASTER_KEY: masterKey.optional(),
  REACHER_OWNER_EMAIL: emailSchema.optional(),
  REACHER_RATE_LIMIT: wholeNumber(1, 1_000_000_000).default(600),
  REACHER_TRUSTED_PROXIES: wholeNumber(0, 10).default(0),
  REACHER_METRICS_TOKEN: z
    .string()
    .regex(/^\S{16,}$/, 'expected 16 characters or more, without spaces')
    .optional(),
  REACHER_AUDIT_RETENTION_DAYS: wholeNumber(1, 36_500).optional(),
  DRY_RUN: flag.default(false),
  LOG_LEVEL: choice(['debug', 'info', 'warn', 'error']).default('info'),
};
