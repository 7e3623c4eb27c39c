import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { homedir, networkInterfaces } from 'node:os';
import { dirname, join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { scratchDir } from '../support/loopback.ts';

const VERSIONS = {
  '@modelcontextprotocol/conformance': '0.2.0-alpha.12',
  '@modelcontextprotocol/inspector': '2.12.0',
  'mcp-remote': '0.15.1',
  '@anthropic-ai/claude-code': '2.1.358',
};
const CACHE = join(homedir(), '.cache', 'reacher-interop');
const MODULES = join(CACHE, 'node_modules');

export const CONFORMANCE = join(MODULES, '.bin', 'conformance');
export const INSPECTOR = join(MODULES, '.bin', 'mcp-inspector');
export const MCP_REMOTE = join(MODULES, '.bin', 'mcp-remote');
export const CLAUDE = join(MODULES, '@anthropic-ai', `claude-code-linux-${process.arch}`, 'claude');

/** They are large and none of the product's business, so they live outside its dependencies. */
export function installClients() {
  const isInstalled = ([name, version]) => {
    const manifest = join(MODULES, name, 'package.json');
    return existsSync(manifest) && JSON.parse(readFileSync(manifest, 'utf8')).version === version;
  };
  if (Object.entries(VERSIONS).every(isInstalled)) return;
  mkdirSync(CACHE, { recursive: true });
  const packages = Object.entries(VERSIONS).map((pair) => pair.join('@'));
  const flags = ['--prefix', CACHE, '--save-exact', '--ignore-scripts', '--no-audit', '--no-fund'];
  execFileSync('npm', ['install', ...flags, ...packages], { stdio: 'inherit' });
}

/** An empty HOME, from which clients start with no account and none of our variables. */
export function createHome(env = {}) {
  if (Object.keys(networkInterfaces()).join() !== 'lo') {
    throw new Error('Clients run only where they cannot dial out. Use: npm run test:interop');
  }
  const dir = scratchDir();
  const started = [];

  function start(program, args) {
    const PATH = `${dirname(process.execPath)}:/usr/bin:/bin`;
    // `true` stands in for the browser that a client would open: the test visits the URL that it prints.
    const child = spawn(program, args, { cwd: dir, env: { PATH, HOME: dir, BROWSER: 'true', ...env } });
    const seen = { stdout: '', stderr: '' };
    const output = () => stripVTControlCharacters(seen.stdout + seen.stderr);
    for (const name of ['stdout', 'stderr']) {
      child[name].setEncoding('utf8').on('data', (text) => {
        seen[name] += text;
        child.emit('output');
      });
    }
    const exited = once(child, 'close').then(([code]) => ({ code, stdout: seen.stdout, output: output() }));
    const prints = (pattern) =>
      new Promise((resolve, reject) => {
        const look = () => pattern.test(output()) && resolve(pattern.exec(output())[0]);
        child.on('output', look);
        look();
        exited.then(() => reject(new Error(`It never printed ${pattern}:\n${output()}`)));
      });
    started.push({ child, exited });
    return { child, exited, prints };
  }

  return {
    dir,
    start,
    run: (program, args) => start(program, args).exited,
    async remove() {
      for (const { child } of started) child.kill();
      await Promise.all(started.map(({ exited }) => exited));
      rmSync(dir, { recursive: true, force: true });
    },
  };
}
