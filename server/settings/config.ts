import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { messageOf, ReacherError } from '../core/errors.js';
import type { Network } from '../core/ports/network.js';
import { apiSettings } from './apis.js';
import { approvalSettings } from './approvals.js';
import { browserSettings } from './browser.js';
import { type Dotenv, readDotenv } from './dotenv.js';
import { machineSettings } from './machines.js';
import { networkOf, networkSettings, withProxyNames } from './network.js';
import { cliSettings, serverSettings } from './server.js';
import { signInSettings } from './sign-in.js';
import { readSingleUserFile } from './single-user.js';
import { tailnetSettings } from './tailnet.js';
import { mappedHosts } from './token-map.js';

const cliSchema = z.object(cliSettings);
const schema = cliSchema.extend({
  ...serverSettings,
  ...networkSettings,
  ...signInSettings,
  ...apiSettings,
  ...machineSettings,
  ...tailnetSettings,
  ...browserSettings,
  ...approvalSettings,
});

export const SETTING_NAMES = Object.keys(schema.shape);

type Variables = Record<string, string>;

export type Config = z.infer<typeof schema> & {
  network: Network;
  /** Any variable by name, for the settings that refer to one. */
  variable(name: string): string | undefined;
  /** Settings that were given, but have no effect. */
  unused: string[];
};

/** Where settings come from: a process's variables, and the folder that may hold `.env`. */
export interface Surroundings {
  env: NodeJS.ProcessEnv;
  dir: string;
}

const OWN: Surroundings = { env: process.env, dir: '.' };

export function readConfig(from = OWN): Config {
  const { places, inFile, ...given } = readVariables(from);
  const variables = withFiles(given.variables);
  const file = readSingleUserFile(from.dir, variables);
  const settings = parseSettings(schema, { ...file.settings, ...variables }, places);
  if (settings.DATABASE_URL && !settings.REACHER_MASTER_KEY) {
    throw new ReacherError('invalid_setting', 'REACHER_MASTER_KEY is required with DATABASE_URL', {
      hint: 'Make one with "openssl rand -base64 32", and keep a copy: nothing sealed opens without it.',
    });
  }
  const unused = [
    ...unusedVariables(variables, inFile, Object.values(settings.FETCH_EXTERNAL_TOKEN_MAP)),
    ...mappedHosts(settings)
      .filter(({ origins }) => origins.length === 0)
      .map(({ host }) => `FETCH_EXTERNAL_TOKEN_MAP: ${host}, since PROXY_ALLOWED_DOMAINS lacks it`),
    ...file.unused,
  ];
  return { ...settings, network: networkOf(settings), unused, variable: (name) => variables[name] };
}

/** What `.env` sets to no effect, and names elsewhere that look like ours. Compose and tailscaled read some too. */
function unusedVariables(variables: Variables, inFile: string[], referredTo: string[]): string[] {
  const known = (name: string): boolean =>
    name in schema.shape ||
    name.replace(/_FILE$/, '') in schema.shape ||
    referredTo.includes(name) ||
    /^(TS|COMPOSE)_|^NODE_ENV$/.test(name);
  return Object.keys(variables).filter(
    (name) => !known(name) && (inFile.includes(name) || /^(REACHER_|AUDIT_(ENABLED|LOG_PATH)$)/.test(name)),
  );
}

export function readCliConfig(from = OWN): z.infer<typeof cliSchema> {
  const { variables, places } = readVariables(from);
  return parseSettings(cliSchema, variables, places);
}

/** Apart from the CLI's other settings, so that a command on the server never fails over a proxy that it does not use. */
export function readNetwork(from = OWN): Network {
  const { variables, places } = readVariables(from);
  return networkOf(parseSettings(z.object(networkSettings), variables, places));
}

export function readVariable(name: string, from = OWN): string | undefined {
  return readVariables(from).variables[name];
}

/** The real environment wins over `.env`. An empty variable counts as unset, and so hides nothing in the file. */
function readVariables({ env, dir }: Surroundings): Dotenv & { inFile: string[] } {
  const file = readDotenv(join(dir, '.env'), SETTING_NAMES);
  const [inFile, real] = [withProxyNames(file.variables), withProxyNames(env)];
  const given = [...Object.entries(inFile), ...Object.entries(real)];
  return {
    variables: Object.fromEntries(given.flatMap(([name, value = '']) => (value.trim() ? [[name, value.trim()]] : []))),
    places: new Map([...file.places].filter(([name]) => !real[name]?.trim())),
    inFile: Object.keys(inFile),
  };
}

/** `NAME_FILE` gives a setting the contents of a file, which is how containers are handed secrets. */
function withFiles(variables: Variables): Variables {
  const fromFiles = SETTING_NAMES.flatMap((name) => {
    const path = variables[`${name}_FILE`];
    if (!path) return [];
    if (name in variables) throw new ReacherError('invalid_setting', `Set ${name} or ${name}_FILE, not both`);
    try {
      return [[name, readFileSync(path, 'utf8').trim()]];
    } catch (cause) {
      throw new ReacherError('invalid_setting', `${name}_FILE: ${messageOf(cause)}`);
    }
  });
  return { ...variables, ...Object.fromEntries(fromFiles) };
}

function parseSettings<T>(settings: z.ZodType<T>, variables: Record<string, unknown>, places: Dotenv['places']): T {
  const parsed = settings.safeParse(variables);
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map(({ path: [name], message }) =>
    [places.get(String(name)) ?? [], String(name), message].flat().join(': '),
  );
  throw new ReacherError('invalid_setting', problems.join('\n'), {
    hint: 'docs/configuration.md describes each setting.',
  });
}
