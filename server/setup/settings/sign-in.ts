import { z } from 'zod';
import { exactOrigin, listOf } from './kinds.js';

export const signInSettings = {
  MCP_SECRET: z
    .string()
    .regex(/^\S{32,}$/, 'expected 32 characters or more, without spaces; make them with: openssl rand -hex 32')
    .optional(),
  REACHER_CIMD_PRIVATE_ORIGINS: listOf(exactOrigin),
};
