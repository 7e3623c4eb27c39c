// npm run bench [-- NAME...]
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const KNOWN = [
  'fetch',
  'full-store',
  'hosts',
  'ssh',
  'copy',
  'browser',
  'replies',
  'memory',
  'finding',
  'audit',
  'notes',
  'secrets',
  'apply',
];
const names = process.argv.length > 2 ? process.argv.slice(2) : ['fetch', 'ssh'];

for (const name of names) {
  if (!KNOWN.includes(name)) throw new Error(`The benchmarks are: ${KNOWN.join(', ')}`);
  console.log(`\n${name}`);
  const file = fileURLToPath(new URL(`${name}.ts`, import.meta.url));
  process.exitCode ||= spawnSync(process.execPath, [...process.execArgv, file], { stdio: 'inherit' }).status ?? 1;
}
