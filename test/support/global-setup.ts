import { execSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { built } from './launch.ts';
import { MIGRATED, sql, startPostgres } from './postgres.ts';
import { ensurePrograms, program } from './programs.ts';

export default async function setup() {
  ensurePrograms();
  execSync('node_modules/.bin/tsc --noCheck', { stdio: 'inherit' });
  Object.assign(process.env, await embeddedDatabases());
  if (!program('postgres')) return undefined;
  const cluster = await startPostgres({ settings: ['full_page_writes=off', 'autovacuum=off', 'shared_buffers=32MB'] });
  await sql(cluster.url, `create database ${MIGRATED}`);
  const { openPostgres } = await built('store/engine/postgres');
  const url = new URL(MIGRATED, cluster.url).href;
  await migrateAndClose(await openPostgres({ url, poolSize: 1, timeoutMs: 60_000, log: console }));
  process.env.TEST_POSTGRES_URL = cluster.url;
  process.env.TEST_POSTGRES_DIR = cluster.dir;
  return cluster.remove;
}

async function migrateAndClose(store) {
  await (await built('store/engine/migrate')).migrate(store.db);
  await store.close();
}

/** Making one takes seconds, so an empty and a migrated one are kept for tests to copy. */
async function embeddedDatabases() {
  const version = JSON.parse(readFileSync('package.json', 'utf8')).dependencies['@electric-sql/pglite'];
  const schema = createHash('sha256');
  for (const name of readdirSync('migrations'))
    if (name.endsWith('.sql')) schema.update(readFileSync(join('migrations', name)));
  const open = async (dir) => (await built('store/engine/embedded')).openEmbedded(dir, console);

  const empty = await cached(`${version}-empty`, async (dir) => (await open(dir)).close());
  const migrated = await cached(`${version}-${schema.digest('hex').slice(0, 12)}`, async (dir) => {
    cpSync(empty, join(dir, 'db'), { recursive: true });
    await migrateAndClose(await open(dir));
  });
  return { TEST_EMBEDDED_EMPTY: empty, TEST_EMBEDDED_MIGRATED: migrated };
}

async function cached(name, make) {
  const path = resolve(`node_modules/.cache/pglite-${name}`);
  if (!existsSync(path)) {
    const draft = `${path}.${process.pid}`;
    mkdirSync(draft, { recursive: true });
    await make(draft);
    renameSync(draft, path);
  }
  return join(path, 'db');
}
