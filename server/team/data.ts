import { mkdtemp, open, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { z } from 'zod';
import { ReacherError } from '../core/errors.js';
import type { Actor } from '../core/member.js';
import { writeBackup } from '../store/engine/backup.js';
import { replaceKeys, storedKeys } from '../store/keys.js';
import { wrapKeyring } from '../vault/keyring.js';
import { change, query } from './operation.js';
import { nothing } from './subject.js';

function onlyLocally(actor: Actor): void {
  if (actor.via !== 'local') throw new ReacherError('forbidden', 'Only the CLI on the server itself can do this');
}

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
    // Through a file, so that a slow reader never holds the snapshot open.
    const dir = await mkdtemp(join(tmpdir(), 'reacher-backup-'));
    try {
      await writeBackup(db, join(dir, 'backup'));
      const file = await open(join(dir, 'backup'));
      return new Response(Readable.toWeb(file.createReadStream()), { headers: { 'content-type': 'application/gzip' } });
    } finally {
      await rm(dir, { recursive: true, force: true });
    }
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
