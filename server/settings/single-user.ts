import { join } from 'node:path';
import { z } from 'zod';
import { inFile } from '../core/formats/file-text.js';
import { isObject } from '../core/formats/json.js';
import { parseYaml } from '../core/formats/yaml.js';
import { flag } from '../core/input.js';
import { readSettingsFile } from './file.js';

const FILE = 'reacher.config.yaml';

const list = z.union([z.array(z.string()), z.string()], { error: 'expected a list of texts' }).nullish();
/** The guards, each with the variable that means the same. */
const GUARDS = {
  'ssh.blocked_commands': 'SSH_BLOCKED_COMMANDS',
  'ssh.allowed_dirs': 'SSH_ALLOWED_DIRS',
  dry_run: 'DRY_RUN',
};

const fileSchema = z
  .unknown()
  .superRefine((file, context) => {
    for (const path of pathsIn(file)) {
      const meant = Object.keys(GUARDS).find((guard) => coreOf(guard) === coreOf(path.join('.')));
      if (!meant || (meant === path.join('.') && path.length === meant.split('.').length)) continue;
      const [key, section] = meant.split('.').reverse();
      const message = `this would guard nothing; write it as "${key}:", ${section ? `indented under "${section}:"` : 'not indented'}`;
      context.addIssue({ code: 'custom', path, message });
    }
  })
  .pipe(
    z.looseObject({
      ssh: z.looseObject({ blocked_commands: list, allowed_dirs: list }).nullish(),
      dry_run: flag.optional(),
    }),
  );

function pathsIn(value: unknown): string[][] {
  if (!isObject(value)) return [];
  return Object.entries(value).flatMap(([key, inner]) => [[key], ...pathsIn(inner).map((path) => [key, ...path])]);
}

/** What is left of a key whatever its section, letter case, separators and plural. */
function coreOf(key: string): string {
  return key
    .toLowerCase()
    .replace(/^.*\.|[^a-z]/g, '')
    .replace(/^ssh|(ectorie)?s$/g, '');
}

/** Single-user Reacher's file, as the variables that mean the same, with the keys that have no effect. */
export function readSingleUserFile(
  dir: string,
  variables: Record<string, string>,
): { settings: Record<string, unknown>; unused: string[] } {
  const { ssh, dry_run, ...others } = readFile(dir);
  const { blocked_commands, allowed_dirs, ...sshOthers } = ssh ?? {};
  const settings: Record<string, unknown> = {
    SSH_BLOCKED_COMMANDS: blocked_commands ?? undefined,
    SSH_ALLOWED_DIRS: allowed_dirs ?? undefined,
    DRY_RUN: dry_run,
  };
  const overridden = Object.entries(GUARDS)
    .filter(([, name]) => name in variables && settings[name] !== undefined)
    .map(([key, name]) => `${key}, since ${name} is set`);
  const unknown = [...Object.keys(others), ...Object.keys(sshOthers).map((key) => `ssh.${key}`)];
  return { settings, unused: [...unknown, ...overridden].map((key) => `${FILE}: ${key}`) };
}

function readFile(dir: string): z.infer<typeof fileSchema> {
  try {
    return parseYaml(readSettingsFile(join(dir, FILE)), { mayWrap: false }).read(fileSchema);
  } catch (error) {
    throw inFile(FILE, error);
  }
}
