import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { vi } from 'vitest';
import { authenticator } from '../support/authenticator.ts';
import { freePort } from '../support/loopback.ts';
import { isRoot } from '../support/programs.ts';
import { createVisitor } from '../support/visitor.ts';

const NOBODY = 65_534;

/** Offline, so that it dials nothing. */
const settings = (dir, port) => `WORK_PATH = ${dir}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[log]
LEVEL = error
`;

/** A real Gitea on loopback, with one admin and an API token of theirs. */
export async function startGitea({ username, password }) {
  const binary = process.env.PATH.split(delimiter)
    .map((folder) => join(folder, 'gitea'))
    .find(existsSync);
  if (!binary) throw new Error('These tests need gitea on PATH. conda-forge has it.');
  const [dir, port] = [mkdtempSync(join(tmpdir(), 'gitea-')), await freePort()];
  const [origin, config] = [`http://127.0.0.1:${port}`, join(dir, 'app.ini')];
  writeFileSync(config, settings(dir, port));
  // Gitea refuses to run as root.
  for (const path of isRoot ? [dir, config] : []) chownSync(path, NOBODY, NOBODY);
  const env = { PATH: process.env.PATH, HOME: dir, USER: isRoot ? 'nobody' : process.env.USER, GITEA_WORK_DIR: dir };
  const options = { cwd: dir, env, ...(isRoot && { uid: NOBODY, gid: NOBODY }) };
  const run = async (words, ...more) =>
    (await promisify(execFile)(binary, ['-c', config, ...words.split(' '), ...more], options)).stdout;

  await run('migrate');
  await run(`admin user create --admin --username ${username} --email ${username}@example.com --password`, password);
  const token = (await run(`admin user generate-access-token --raw --scopes all --username ${username}`)).trim();
  const server = spawn(binary, ['-c', config, 'web'], { ...options, stdio: 'ignore' });
  const exited = once(server, 'exit');
  async function stop() {
    server.kill('SIGKILL');
    await exited;
    rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
  }
  await vi
    .waitFor(() => fetch(`${origin}/api/healthz`), { timeout: 60_000, interval: 250 })
    .catch(async (error) => {
      await stop();
      throw error;
    });

  return {
    origin,
    token,
    stop,
    async api(method, path, body) {
      const headers = { authorization: `token ${token}`, 'content-type': 'application/json' };
      const response = await fetch(`${origin}/api/v1${path}`, { method, headers, body: body && JSON.stringify(body) });
      if (!response.ok) throw new Error(`${response.status}: ${await response.text()}`);
      return response.json();
    },
    /** Turns on the admin's second factor as they would, and resolves to the setup key that Gitea showed. */
    async enrol() {
      const visitor = createVisitor(origin);
      const send = (page, fields) =>
        visitor.submit(page, { _csrf: /name="_csrf" value="([^"]+)"/.exec(page.html)?.[1], ...fields });
      await send(await visitor.go('/user/login'), { user_name: username, password });
      const page = await visitor.go('/user/settings/security/two_factor/enroll');
      const [key] = /\b[A-Z2-7]{64}\b/.exec(page.html);
      await send(page, { passcode: authenticator(`secret=${key}`).code() });
      return key;
    },
  };
}
