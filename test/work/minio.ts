import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { vi } from 'vitest';
import { freePort, scratchDir } from '../support/loopback.ts';

const [ID, SECRET] = ['reacher-test', 'minio/secret+0123456789'];

/** A real MinIO on loopback. `connection` and `secret` are what Reacher needs to reach it. */
export async function startMinio() {
  if (spawnSync('minio', ['--version']).error) throw new Error('These tests need minio on PATH. conda-forge has it.');
  const [dir, address] = [scratchDir(), `127.0.0.1:${await freePort()}`];
  const offline = { MINIO_UPDATE: 'off', MINIO_BROWSER: 'off' };
  const env = { PATH: process.env.PATH, HOME: dir, MINIO_ROOT_USER: ID, MINIO_ROOT_PASSWORD: SECRET, ...offline };
  const server = spawn('minio', ['server', '--address', address, `${dir}/data`], { env, stdio: 'ignore' });
  const [origin, exited] = [`http://${address}`, once(server, 'exit')];
  async function stop() {
    server.kill('SIGKILL');
    await exited;
    rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
  }
  async function isReady() {
    if (!(await fetch(`${origin}/minio/health/cluster`)).ok) throw new Error('MinIO is not ready');
  }
  await vi.waitFor(isReady, { timeout: 60_000, interval: 250 }).catch(async (error) => {
    await stop();
    throw error;
  });
  return {
    origin,
    connection: { origin, auth: 'aws', service: 's3', region: 'us-east-1' },
    secret: `AWS_ACCESS_KEY_ID=${ID}\nAWS_SECRET_ACCESS_KEY=${SECRET}`,
    stop,
  };
}
