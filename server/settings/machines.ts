import { z } from 'zod';
import { ReacherError } from '../core/errors.js';
import { loginSchema } from '../core/host.js';
import { line, parsedBy } from '../core/input.js';
import { parsePattern } from '../policy/command/pattern.js';
import { commandMisspelling, isSql } from '../policy/spelling.js';
import { listOf, wholeNumber } from './kinds.js';
import { filePath } from './server.js';

/** As tailscaled takes it, where `:1055` is this machine; a `socks5://` before it is fine. */
const proxyAddress = z
  .string()
  .transform((text) => /^(?:socks5h?:\/\/)?([\w.-]*|\[[\da-f:]+\]):(\d+)\/?$/i.exec(text))
  .refine((match) => match && Number(match[2]) >= 1 && Number(match[2]) <= 65_535, 'expected host:port')
  .transform((match) => ({ host: match?.[1] || 'localhost', port: Number(match?.[2]) }));

function denyPattern(text: string): string {
  parsePattern(text, 'deny');
  const why = commandMisspelling(text);
  if (!why) return text;
  throw new ReacherError(
    'invalid_input',
    isSql(text) ? why : `"${text}" is several commands: put commas between them, or in YAML give each an item`,
  );
}

export const machineSettings = {
  SSH_DEFAULT_USER: loginSchema.optional(),
  SSH_KEY_PATH: filePath.optional(),
  SSH_BLOCKED_COMMANDS: listOf(line(1_000).transform(parsedBy(denyPattern))),
  SSH_ALLOWED_DIRS: listOf(z.string().regex(/^(\/|[a-z]:[\\/])/i, 'expected absolute paths')),
  SSH_TAILNET_PORT: wholeNumber(1, 65_535).default(22),
  TS_SOCKS5_SERVER: proxyAddress.optional(),
};
