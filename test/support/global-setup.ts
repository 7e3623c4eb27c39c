import { execSync } from 'node:child_process';
import { startPostgres } from './postgres.ts';
import { ensurePrograms, program } from './programs.ts';

export default async function setup() {
  ensurePrograms();
  execSync('npm run --silent build', { stdio: 'inherit' });
  if (!program('postgres')) return undefined;
  const cluster = await startPostgres();
  process.env.TEST_POSTGRES_URL = cluster.url;
  process.env.TEST_POSTGRES_DIR = cluster.dir;
  return cluster.remove;
}
