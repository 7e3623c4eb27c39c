import { join } from 'node:path';
import { z } from 'zod';
import { inFile } from '../core/formats/file-text.js';
import { parseYaml } from '../core/formats/yaml.js';
import { flag } from '../core/input.js';
import { readSettingsFile } from './file.js';

const FILE = 'reacher.config.yaml';

const list = z.union([z.array(z.string()), z.string()], { error: 'expected a list of texts' }).nullish();
const fileSchema = z.looseObject({
  ssh: z.looseObject({ blocked_commands: list, allowed_dirs: list }).nullish(),
  dry_run: flag.optional(),
});

/** Single-user Reacher's file, as the variables that mean the same, with the keys that we do not honour. */
export function readSingleUserFile(dir: string): { settings: Record<string, unknown>; unused: string[] } {
  const { ssh, dry_run, ...others } = readFile(dir);
  const { blocked_commands, allowed_dirs, ...sshOthers } = ssh ?? {};
  return {
    settings: { SSH_BLOCKED_COMMANDS: blocked_commands ?? [], SSH_ALLOWED_DIRS: allowed_dirs ?? [], DRY_RUN: dry_run },
    unused: [...Object.keys(others), ...Object.keys(sshOthers).map((key) => `ssh.${key}`)].map(
      (key) => `${FILE}: ${key}`,
    ),
  };
}

function readFile(dir: string): z.infer<typeof fileSchema> {
  try {
    return parseYaml(readSettingsFile(join(dir, FILE))).read(fileSchema);
  } catch (error) {
    throw inFile(FILE, error);
  }
}
