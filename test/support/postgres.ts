import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { chownSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import pg from 'pg';
import { freePort } from './loopback.ts';
import { program } from './programs.ts';

/** Postgres and some others refuse to run as root. */
export const unprivileged = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : {};

/** A cluster of its own on loopback. Only a benchmark or a crash test needs it `durable`. */
export async function startPostgres({ durable = false, settings = [] } = {}) {
  const dir = mkdtempSync(join(tmpdir(), 'reacher-pg-'));
  if (unprivileged.uid) chownSync(dir, unprivileged.uid, unprivileged.gid);
  const port = await freePort();
  const run = (binary, ...args) =>
    execFileSync(join(dirname(program('postgres')), binary), ['-D', dir, ...args], {
      ...unprivileged,
      cwd: dir,
      stdio: 'pipe',
    });
  const all = ['max_connections=300', `fsync=${durable ? 'on' : 'off'}`, ...settings];
  const options = `-p ${port} -h 127.0.0.1 -k '' -c ${all.join(' -c ')}`;
  const start = () => run('pg_ctl', '-w', '-l', join(dir, 'log'), '-o', options, 'start');
  const stop = (mode = 'fast') => run('pg_ctl', '-w', '-m', mode, 'stop');
  run('initdb', '-U', 'reacher', '-A', 'trust', '-E', 'UTF8', '--locale=C', '--no-sync');
  start();
  return {
    url: `postgres://reacher@127.0.0.1:${port}/postgres`,
    dir,
    start,
    stop,
    remove() {
      stop('immediate');
      rmSync(dir, { recursive: true });
    },
  };
}

export async function sql(url, text, values = []) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

/** The database of the tests' cluster that has the schema and no rows. */
export const MIGRATED = 'migrated';

const made = [];

/** The URL of a new database in a cluster. It is empty, unless it is a copy of a `template`. */
export async function createDatabase(clusterUrl, template = 'template1') {
  const name = `test_${randomBytes(6).toString('hex')}`;
  await sql(clusterUrl, `create database ${name} template ${template}`);
  if (clusterUrl === process.env.TEST_POSTGRES_URL) made.push(name);
  return new URL(name, clusterUrl).href;
}

/** Dropped while they are young, databases never reach the disk, from where removing them all takes ten seconds. */
export function dropDatabases() {
  const drop = (name) => sql(process.env.TEST_POSTGRES_URL, `drop database ${name} with (force)`);
  return Promise.all(made.splice(0).map(drop));
}
