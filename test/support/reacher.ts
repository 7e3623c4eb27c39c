import { randomBytes } from 'node:crypto';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { copyDatabase, runCli, serveHere, serveInOwnProcess } from './launch.ts';
import { scratchDir } from './loopback.ts';
import { createDatabase, MIGRATED } from './postgres.ts';

export const OWNER = 'owner@localhost';
export const hasPostgres = Boolean(process.env.TEST_POSTGRES_URL);
export const STORES = hasPostgres ? ['postgres', 'embedded'] : ['embedded'];

/** The settings of a new, empty Postgres database. */
export async function postgresSettings(clusterUrl = process.env.TEST_POSTGRES_URL, template = undefined) {
  return {
    DATABASE_URL: await createDatabase(clusterUrl, template),
    REACHER_MASTER_KEY: randomBytes(32).toString('base64'),
  };
}

/**
 * Starts the real server, in this process unless the test needs `ownProcess`: for a signal, a pid, or what Node reads
 * as it starts. To start again on the same data, or beside it as a replica, pass an earlier one's `env` (and for the
 * embedded store its `dir`).
 */
export async function startReacher({ env: given = {}, store = STORES[0], dir = scratchDir(), ownProcess } = {}) {
  const env = {
    ...(store === 'postgres' && !given.DATABASE_URL && (await postgresSettings(undefined, MIGRATED))),
    ...given,
  };
  if (!ownProcess) copyDatabase(process.env.TEST_EMBEDDED_MIGRATED, { dir, env });
  const apart = ownProcess || !process.env.VITEST || Object.keys(env).some((name) => /^(NODE_|TZ$|TMPDIR$)/.test(name));
  const { pid, seen, kill } = await (apart ? serveInOwnProcess : serveHere)({ dir, env });
  const { url, token: localToken } = JSON.parse(readFileSync(join(dir, 'cli.json'), 'utf8'));
  // Tests poll the database, and each new connection costs Postgres a process.
  const outside = { connectionString: env.DATABASE_URL, idleTimeoutMillis: 1_000, allowExitOnIdle: true };
  const pool = env.DATABASE_URL && new pg.Pool(outside).on('error', () => {});

  const reacher = {
    url,
    dir,
    env,
    pid,
    ownerLink: /\S+\/invite\/\S+/.exec(seen.stdout)?.[0],
    output: () => seen.stdout + seen.stderr,
    async sql(text, values = []) {
      if (!pool) throw new Error('The embedded store takes no SQL from outside');
      return (await pool.query(text, values)).rows;
    },

    /** Resolves to {code, stdout, stderr}. */
    cli: (args, options) => runCli(typeof args === 'string' ? args.split(' ') : args, { dir, ...options }),

    /** The admin API, as the local CLI unless given a token. Throws on a failure. */
    async api(method, path, body, token = localToken) {
      const headers = { authorization: `Bearer ${token}` };
      const response = await fetch(`${url}/api/v1${path}`, { method, headers, body: body && JSON.stringify(body) });
      const reply = await response.json();
      if (!response.ok) throw Object.assign(new Error(reply.error), reply, { status: response.status });
      return reply;
    },

    /** Adds a member (the owner is there already) with a token for /mcp. Their `call` uses it. */
    async member(email, options = {}) {
      const { link } = email === OWNER ? {} : await reacher.api('POST', '/members', { email, ...options });
      const { token } = await reacher.api('POST', '/tokens', { member: email });
      return { email, link, token, call: (tool, args) => reacher.call(token, tool, args) };
    },

    rule: (effect, fields) => reacher.api('POST', '/rules', { effect, ...fields }),

    /** One JSON-RPC request as plain curl sends it. Resolves to the Response. */
    rpc: (token, method, params, init = {}) =>
      fetch(`${url}/mcp`, {
        method: 'POST',
        body: JSON.stringify({ jsonrpc: '2.0', id: 1, method, params }),
        ...init,
        headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json', ...init.headers },
      }),

    /** Resolves to the MCP result: {content, isError}. */
    async callRaw(token, name, args) {
      const response = await reacher.rpc(token, 'tools/call', { name, arguments: args });
      const reply = await response.json();
      if (!reply.result) throw new Error(`${response.status}: ${JSON.stringify(reply)}`);
      return reply.result;
    },

    /** Resolves to the result's JSON. */
    call: async (token, name, args) => JSON.parse((await reacher.callRaw(token, name, args)).content[0].text),

    /** Ends the server and keeps its data. */
    kill,

    async stop() {
      await reacher.kill();
      rmSync(dir, { recursive: true, force: true });
    },
  };
  return reacher;
}
