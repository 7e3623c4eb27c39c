import { randomUUID } from 'node:crypto';
import { open, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { z } from 'zod';
import { writeBackup } from '../store/engine/backup.js';
import { replaceKeys, storedKeys } from '../store/keys.js';
import { wrapKeyring } from '../vault/keyring.js';
import { change, query } from './operation.js';
import { nothing, onlyLocally } from './subject.js';

export const makeBackup = query({
  name: 'backup.make',
  summary: 'Download a backup; only for the local CLI, because it holds password hashes',
  route: 'POST /backup',
  who: 'admin',
  input: nothing,
  output: z.instanceof(Response),
  async read({ actor, db, record }) {
    onlyLocally(actor);
    await record({});
    // Through a file, so that a slow reader never holds the snapshot open. It has no name, so a crash leaves nothing.
    const path = join(tmpdir(), `reacher-backup-${randomUUID()}`);
    const file = await open(path, 'wx+', 0o600);
    try {
      await rm(path);
      await writeBackup(db, (bytes) => writeFile(file, bytes));
    } catch (error) {
      await file.close();
      throw error;
    }
    const body = Readable.toWeb(file.createReadStream({ start: 0 }));
    return new Response(body, { headers: { 'content-type': 'application/gzip' } });
  },
});

export const rotateKey = change({
  name: 'key.rotate',
  summary: 'Wrap the stored keys with a new master key; only for the local CLI',
  route: 'POST /key/rotate',
  who: 'admin',
  input: nothing,
  output: nothing,
  async change({ actor, db, keyring, masterKey }) {
    onlyLocally(actor);
    await replaceKeys(db, wrapKeyring(masterKey.next(await storedKeys(db)), keyring));
    return { result: {} };
  },
});
