import { existsSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { PGlite } from '@electric-sql/pglite';
import { drizzle } from 'drizzle-orm/pglite';
import type { Store } from './db.js';
import { lockDirectory } from './directory-lock.js';

export async function openEmbedded(dataDir: string): Promise<Store> {
  const unlock = await lockDirectory(dataDir);
  try {
    const path = join(dataDir, 'db');
    if (!existsSync(path)) await create(path);
    const client = await PGlite.create(path);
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
