import { z } from 'zod';
import { line } from '../../core/input.js';
import { listOf } from './kinds.js';
import { filePath } from './server.js';

export const machineSettings = {
  SSH_DEFAULT_USER: line(100).optional(),
  SSH_KEY_PATH: filePath.optional(),
  SSH_BLOCKED_COMMANDS: listOf(line(1_000)),
  SSH_ALLOWED_DIRS: listOf(z.string().regex(/^(\/|[a-z]:[\\/])/i, 'expected absolute paths')),
};
