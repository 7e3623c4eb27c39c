import { existsSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { PGlite, type PGliteOptions, types } from '@electric-sql/pglite';
import { drizzle } from 'drizzle-orm/pglite';
import type { Store } from './db.js';
import { lockDirectory } from './directory-lock.js';

/** PGlite's own conversions make a string for each byte, which takes a hundred times the value's size in memory. */
const BYTES_AS_HEX: PGliteOptions = {
  serializers: { [types.BYTEA]: (bytes: Uint8Array) => `\\x${Buffer.from(bytes).toString('hex')}` },
  parsers: { [types.BYTEA]: (text) => Buffer.from(text.slice(2), 'hex') },
};

export async function openEmbedded(dataDir: string): Promise<Store> {
  const unlock = await lockDirectory(dataDir);
  try {
    const path = join(dataDir, 'db');
    if (!existsSync(path)) await create(path);
    const client = await PGlite.create(path, BYTES_AS_HEX);
    const db = drizzle(client);
    return { db, patientDb: db, engine: 'embedded', close: () => client.close().finally(unlock) };
  } catch (error) {
    unlock();
    throw error;
  }
}

/** Made aside and then moved, so that a first start cut short leaves nothing half made. */
async function create(path: string): Promise<void> {
  const draft = `${path}.new`;
  rmSync(draft, { recursive: true, force: true });
  await (await PGlite.create(draft)).close();
  renameSync(draft, path);
}
