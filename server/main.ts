#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import { z } from 'zod';
import { createApi } from './cli/client.js';
import { runProgram } from './cli/program.js';
import { systemCode } from './core/errors.js';
import { readCliConfig, readConfig, readNetwork, readVariable } from './settings/config.js';

const manifest = readFileSync(new URL('../package.json', import.meta.url), 'utf8');
const { version } = z.object({ version: z.string() }).parse(JSON.parse(manifest));

// The service's modules are loaded only where they are needed, so that the other commands start quickly.
async function serve(): Promise<void> {
  const config = readConfig();
  await (await import('./service/serve.js')).serve(config, version);
  process.exit(0);
}

async function restore(file: string): Promise<number> {
  return (await import('./service/restore.js')).restore(readConfig(), file);
}

async function fetchOutside(url: string | URL, init: RequestInit): Promise<Response> {
  return (await import('./service/outside-fetch.js')).outsideFetch(readNetwork(), url, init);
}

// A reader such as `head` may leave before the end, which is no fault.
process.stdout.on('error', (error) => {
  if (systemCode(error) !== 'EPIPE') throw error;
});

const code = await runProgram(process.argv.slice(2), {
  api: createApi(readCliConfig, fetchOutside),
  fetchOutside,
  version,
  serve,
  restore,
  variable: readVariable,
  remoteUrl: () => readCliConfig().REACHER_URL,
  checkStopped: async () => (await import('./service/doctor/stopped.js')).checkStopped(readConfig),
});
// A start that failed may have left something open. What was printed is flushed first.
if (code !== 0) process.stdout.write('', () => process.exit(code));
