import { chownSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { findConnection } from '../../server/store/engine/postgres-connect.ts';
import { certificate } from '../support/loopback.ts';
import { sql, startPostgres, unprivileged } from '../support/postgres.ts';
import { hasPostgres } from '../support/reacher.ts';

/** How a URL connects, or the hint with which it does not. */
async function outcome(url, defaults = {}) {
  try {
    const { ssl } = (await findConnection(url, defaults)).connection;
    return ssl ? (ssl.rejectUnauthorized === false ? 'encrypted' : 'verified') : 'plain';
  } catch (error) {
    return error.hint ?? error.message;
  }
}

describe.runIf(hasPostgres)('DATABASE_URL', () => {
  let cluster, own, other;
  beforeAll(async () => {
    [cluster, own, other] = [await startPostgres(), certificate(), certificate()];
    for (const [name, text] of Object.entries({ 'server.crt': own.cert, 'server.key': own.key })) {
      writeFileSync(join(cluster.dir, name), text, { mode: 0o600 });
      if (unprivileged.uid) chownSync(join(cluster.dir, name), unprivileged.uid, unprivileged.gid);
    }
    await sql(cluster.url, 'alter system set ssl = on');
    cluster.stop();
    cluster.start();
  });
  afterAll(() => cluster.remove());

  test.each([
    ['', /^encrypted/],
    ['sslmode=disable', /^plain/],
    ['sslmode=require', /^encrypted/],
    ['sslmode=require&sslrootcert=OWN', /^verified/],
    ['sslmode=require&sslrootcert=OTHER', /add sslrootcert=FILE/],
    ['sslmode=verify-full&sslrootcert=OWN&application_name=a', /^verified/],
    ['sslmode=verify-full', /add sslrootcert=FILE/],
    ['sslmode=require&channel_binding=require', /add sslrootcert=FILE/],
    ['ssl=true', /add sslrootcert=FILE/],
    ['sslrootcert=system', /add sslrootcert=FILE/],
    ['sslrootcert=/missing.pem', /the file in sslrootcert cannot be read/],
    ['sslmode=required', /sslmode is one of/],
  ])("with %j and a provider's own authority", async (query, expected) => {
    const url = `${cluster.url}?${query.replace('OWN', own.path).replace('OTHER', other.path)}`;
    expect(await outcome(url)).toMatch(expected);
  });

  test.each(['', 'sslmode=require', 'sslrootcert=system'])(
    '%j verifies what a trusted authority signed',
    async (query) => {
      expect(await outcome(`${cluster.url}?${query}`, { authorities: [String(own.cert)] })).toBe('verified');
    },
  );

  test('a server without TLS is used only where the mode allows', async () => {
    const url = process.env.TEST_POSTGRES_URL;
    expect(await outcome(url)).toBe('plain');
    expect(await outcome(`${url}?sslmode=require`)).toMatch(/^Turn TLS on/);
    expect(await outcome(url, { mode: 'require' })).toMatch(/^Turn TLS on/);
  });

  test('each mistake gets its own hint', async () => {
    expect(await outcome(`${cluster.url}_missing`)).toMatch(/^Create that database/);
    expect(await outcome(cluster.url.replace('reacher@', 'nobody@'))).toMatch(/^Check the user/);
    expect(await outcome(cluster.url.replace('@', ':pass#word@'))).toMatch(/write # as %23/);
  });
});
