import { existsSync, readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { z } from 'zod';
import { messageOf, ReacherError } from '../../core/errors.js';
import { describeIssues, flag } from '../../core/input.js';

const FILE = 'reacher.config.yaml';

const list = z.union([z.array(z.string()), z.string()], { error: 'expected a list' }).optional();
const fileSchema = z.looseObject({
  ssh: z.preprocess((ssh) => ssh || {}, z.looseObject({ blocked_commands: list, allowed_dirs: list })),
  dry_run: flag.optional(),
});

/** Single-user Reacher's file, as the variables that mean the same, with the keys that we do not honour. */
export function readSingleUserFile(): { settings: Record<string, unknown>; unused: string[] } {
  if (!existsSync(FILE)) return { settings: {}, unused: [] };
  const parsed = fileSchema.safeParse(readYaml() || {});
  if (!parsed.success) throw new ReacherError('invalid_setting', `${FILE}: ${describeIssues(parsed.error)}`);
  const { ssh, dry_run, ...others } = parsed.data;
  const { blocked_commands, allowed_dirs, ...sshOthers } = ssh;
  return {
    settings: { SSH_BLOCKED_COMMANDS: blocked_commands, SSH_ALLOWED_DIRS: allowed_dirs, DRY_RUN: dry_run },
    unused: [...Object.keys(others), ...Object.keys(sshOthers).map((key) => `ssh.${key}`)].map(
      (key) => `${FILE}: ${key}`,
    ),
  };
}

function readYaml(): unknown {
  try {
    // Every value is read as text: the blocked command `true` is no boolean.
    return parse(new TextDecoder().decode(readFileSync(FILE)), { schema: 'failsafe' });
  } catch (cause) {
    throw new ReacherError('invalid_setting', `${FILE}: ${messageOf(cause)}`);
  }
}
