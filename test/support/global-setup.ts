import { execSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, renameSync } from 'node:fs';
import { resolve } from 'node:path';
import { startPostgres } from './postgres.ts';
import { ensurePrograms, program } from './programs.ts';

export default async function setup() {
  ensurePrograms();
  execSync('npx tsc --noCheck', { stdio: 'inherit' });
  process.env.TEST_EMBEDDED_DIR = await emptyEmbeddedDatabase();
  if (!program('postgres')) return undefined;
  const cluster = await startPostgres();
  process.env.TEST_POSTGRES_URL = cluster.url;
  process.env.TEST_POSTGRES_DIR = cluster.dir;
  return cluster.remove;
}

/** Making one takes seconds, so it is made once for each version of PGlite, and tests copy it. */
async function emptyEmbeddedDatabase() {
  const version = JSON.parse(readFileSync('package.json', 'utf8')).dependencies['@electric-sql/pglite'];
  const path = resolve(`node_modules/.cache/empty-pglite-${version}`);
  if (existsSync(path)) return path;
  const { PGlite } = await import('@electric-sql/pglite');
  const draft = `${path}.${process.pid}`;
  mkdirSync(draft, { recursive: true });
  await (await PGlite.create(draft)).close();
  renameSync(draft, path);
  return path;
}
