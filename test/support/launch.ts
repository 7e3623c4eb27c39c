// The built program, in a process of its own or in the test's, which is several times quicker.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { fileURLToPath } from 'node:url';

const VERSION = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8')).version;
// Optimizing the embedded store's WebAssembly costs a short-lived process more than it saves. Benchmarks keep it.
const FLAGS = process.env.VITEST ? ['--liftoff-only'] : [];
const MAIN = fileURLToPath(new URL('../../dist/main.js', import.meta.url));
// No default may point off this machine: nothing listens on port 9.
export const LOOPBACK_DEFAULTS = { GITHUB_API_URL: 'http://127.0.0.1:9', TAILSCALE_API_URL: 'http://127.0.0.1:9' };

export const built = (path) => import(fileURLToPath(new URL(`../../dist/${path}.js`, import.meta.url)));

function variables(dir, env) {
  const all = { PATH: process.env.PATH, HOME: dir, REACHER_DATA_DIR: dir, PORT: '0', ...LOOPBACK_DEFAULTS, ...env };
  return Object.fromEntries(Object.entries(all).flatMap(([name, it]) => (it === undefined ? [] : [[name, `${it}`]])));
}

/** Spares a first start on the embedded store the seconds that it takes to make a database. */
export function copyDatabase(ready, { dir, env }) {
  const path = join(dir, 'db');
  if (ready && !env.DATABASE_URL && !existsSync(path)) cpSync(ready, path, { recursive: true });
}

/** Runs the built program in `dir`, which is also its data directory, with no other variable of ours. */
export function launch(args, { dir, env = {}, input = '' }) {
  if (args[0] === 'restore') copyDatabase(process.env.TEST_EMBEDDED_EMPTY, { dir, env });
  const child = spawn(process.execPath, [...FLAGS, MAIN, ...args], {
    cwd: dir,
    env: variables(dir, env),
  });
  const seen = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      seen[name] += text;
    });
  }
  child.stdin.on('error', () => {}).end(input);
  return { child, seen, exited: once(child, 'close').then(([code]) => ({ code, ...seen })) };
}

export async function serveInOwnProcess({ dir, env }) {
  const { child, seen, exited } = launch(['serve'], { dir, env });
  await new Promise((resolve, reject) => {
    child.stdout.on('data', () => seen.stdout.includes('MCP URL') && resolve());
    exited.then(({ code, stderr }) => reject(new Error(`Reacher exited with ${code}: ${stderr}`)));
  });
  function kill(signal = 'SIGTERM') {
    child.kill(signal);
    return exited;
  }
  return { pid: child.pid, seen, kill };
}

export async function serveHere({ dir, env }) {
  const [{ readConfig }, { createLog }, { startService }, { COST }] = await Promise.all(
    ['settings/config', 'service/log', 'service/serve', 'vault/passwords'].map(built),
  );
  // A hash names its own cost, so any other process can check these cheap ones.
  COST.N = 16;
  const seen = { stdout: '', stderr: '' };
  const config = readConfig({ env: variables(dir, env), dir });
  const service = await startService(config, VERSION, createLog(config, sink(seen, 'stderr')));
  seen.stdout = service.banner;
  let stopping;
  function kill(signal) {
    if (signal) throw new Error('Only a server started with ownProcess takes a signal');
    stopping ??= service.stop().then(() => ({ code: 0, ...seen }));
    return stopping;
  }
  return { pid: process.pid, seen, kill };
}

let commands = Promise.resolve();

/** Resolves to {code, stdout, stderr}. A `serve` that starts is stopped at once. */
export function runCli(args, options) {
  // They take turns, because each borrows this process's streams and working directory.
  const result = commands.then(() => runHere(args, options));
  commands = result.catch(() => {});
  return result;
}

async function runHere(args, { dir, env = {}, input = '' }) {
  const { runProgram } = await built('cli/program');
  const dependencies = await dependenciesIn({ dir, env });
  const seen = { stdout: '', stderr: '' };
  const streams = {
    stdin: Readable.from([Buffer.from(input)]),
    stdout: sink(seen, 'stdout'),
    stderr: sink(seen, 'stderr'),
  };
  const [before, cwd] = [Object.getOwnPropertyDescriptors(process), process.cwd()];
  for (const [name, value] of Object.entries(streams)) Object.defineProperty(process, name, { value });
  process.chdir(dir);
  try {
    const code = await runProgram(args, dependencies);
    return { code, ...seen };
  } finally {
    process.chdir(cwd);
    for (const name of Object.keys(streams)) Object.defineProperty(process, name, before[name]);
  }
}

/** What main.ts gives the CLI, with these settings in place of the process's. */
async function dependenciesIn({ dir, env }) {
  const [settings, { createApi }] = await Promise.all(['settings/config', 'cli/client'].map(built));
  const from = { env: variables(dir, env), dir: '.' };
  const [config, cliConfig] = [() => settings.readConfig(from), () => settings.readCliConfig(from)];
  const fetchOutside = async (...request) =>
    (await built('service/outside-fetch')).outsideFetch(settings.readNetwork(from), ...request);
  return {
    api: createApi(cliConfig, fetchOutside),
    fetchOutside,
    version: VERSION,
    serve: async () => (await serveHere({ dir, env })).kill(),
    async restore(file) {
      copyDatabase(process.env.TEST_EMBEDDED_EMPTY, { dir, env });
      return (await built('service/restore')).restore(config(), file);
    },
    variable: (name) => settings.readVariable(name, from),
    remoteUrl: () => cliConfig().REACHER_URL,
    checkStopped: async () => (await built('service/doctor/stopped')).checkStopped(config),
  };
}

function sink(seen, name) {
  const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
  return new Writable({
    write(chunk, _encoding, done) {
      seen[name] += decoder.decode(chunk, { stream: true });
      done();
    },
  });
}
