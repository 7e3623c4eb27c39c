import { closeSync, fstatSync, fsyncSync, openSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Extension } from '@electric-sql/pglite';

/** EIO, as WebAssembly's system interface numbers it. Postgres stops on it, since it cannot know what was written. */
const IO_ERROR = 29;

/** PGlite's file system has no `fsync`, and without one a power cut would lose commits, or the whole database. */
export const syncing: Extension = {
  name: 'fsync',
  setup: async (_, options) => ({
    emscriptenOpts: { ...options, preRun: [...options.preRun, addSync] },
  }),
};

function addSync({ NODEFS }: { NODEFS: { stream_ops: object } }): void {
  function fsync({ nfd }: { nfd: number }): number {
    try {
      sync(nfd);
      return 0;
    } catch {
      return IO_ERROR;
    }
  }
  Object.assign(NODEFS.stream_ops, { fsync });
}

/** Puts a directory, and all that is in it, on the disk. */
export function syncAll(directory: string): void {
  for (const entry of readdirSync(directory, { withFileTypes: true })) {
    const path = join(directory, entry.name);
    if (entry.isDirectory()) syncAll(path);
    else syncPath(path, 'r+');
  }
  syncPath(directory);
}

export function syncPath(path: string, flags = 'r'): void {
  const file = openSync(path, flags);
  try {
    sync(file);
  } finally {
    closeSync(file);
  }
}

function sync(file: number): void {
  try {
    fsyncSync(file);
  } catch (error) {
    // Windows and some file systems cannot sync a directory.
    if (!fstatSync(file).isDirectory()) throw error;
  }
}
