import { hash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { connect, createServer, type Server } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ReacherError, systemCode } from '../../core/errors.js';

/**
 * PGlite has no lock of its own, and two processes corrupt its files. The lock is a listening socket: the kernel
 * ends it with its process, so neither `kill -9` nor a reused process id can leave one that looks held.
 */
export function lockDirectory(dir: string): Promise<() => void> {
  return (process.platform === 'win32' ? lockByPipe : lockBySocket)(realpathSync(dir));
}

/** Each contender listens first and looks second, so of two that race at least one sees the other. */
async function lockBySocket(dir: string): Promise<() => void> {
  const own = `lock-${randomBytes(4).toString('hex')}.sock`;
  // A socket's path holds about 100 bytes, so the directory is reached through a short link.
  const scratch = mkdtempSync(join(tmpdir(), 'reacher-'));
  const link = join(scratch, 'd');
  try {
    symlinkSync(dir, link);
    const server = await listen(join(link, own));
    const unlock = (): void => {
      server.close();
      rmSync(join(dir, own), { force: true });
    };
    for (const other of readdirSync(dir).filter((name) => /^lock-\w+\.sock$/.test(name) && name !== own)) {
      if (await isHeld(join(link, other))) {
        unlock();
        throw inUse(dir);
      }
      rmSync(join(dir, other), { force: true });
    }
    return unlock;
  } finally {
    rmSync(scratch, { recursive: true });
  }
}

async function lockByPipe(dir: string): Promise<() => void> {
  const server = await listen(`\\\\.\\pipe\\reacher-${hash('sha256', dir)}`).catch(() => {
    throw inUse(dir);
  });
  return () => void server.close();
}

async function listen(path: string): Promise<Server> {
  const server = createServer((socket) => socket.destroy()).unref();
  await once(server.listen(path), 'listening');
  return server;
}

async function isHeld(path: string): Promise<boolean> {
  const socket = connect(path);
  try {
    await once(socket, 'connect');
    return true;
  } catch (error) {
    return !['ECONNREFUSED', 'ENOENT'].includes(systemCode(error) ?? '');
  } finally {
    socket.destroy();
  }
}

function inUse(dir: string): ReacherError {
  return new ReacherError('conflict', `Another Reacher is already using the embedded database in ${dir}`, {
    hint: 'Stop it, or give this one its own REACHER_DATA_DIR. To run several, use Postgres (DATABASE_URL).',
  });
}
