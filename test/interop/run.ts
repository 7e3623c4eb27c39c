// npm run test:interop [-- part of a file's name]
import { spawnSync } from 'node:child_process';
import { installClients } from './clients.ts';

if (process.platform !== 'linux' || Number.parseInt(process.versions.node, 10) < 24) {
  console.error('The interop suite needs Linux, for its network namespace, and Node 24, for the conformance runner.');
  process.exit(1);
}
installClients();

const vitest = (project) => [
  ...['vitest', 'run', '--config', 'test/interop/vitest.config.ts', '--project', project],
  ...(process.argv.length > 2 ? ['--passWithNoTests', ...process.argv.slice(2)] : []),
];
const asUser = process.getuid() === 0 ? [] : ['--map-current-user', '--keep-caps'];
const loopbackOnly = ['unshare', '--net', ...asUser, 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];

const steps = [
  ['tsc', '--project', 'test/interop'],
  [...loopbackOnly, ...vitest('clients')],
  // Installing needs the package registry.
  vitest('install'),
];
for (const [program, ...args] of steps) {
  const { status, error } = spawnSync(program, args, { stdio: 'inherit' });
  if (error) console.error(error.message);
  if (status !== 0) process.exitCode = 1;
}
