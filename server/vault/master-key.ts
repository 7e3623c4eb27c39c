import { randomBytes } from 'node:crypto';
import { closeSync, existsSync, fsyncSync, openSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ReacherError } from '../core/errors.js';
import { type Keyring, openKeyring, type WrappedKey } from './keyring.js';

export interface MasterKey {
  /** The key for a new database. */
  first(): Buffer;
  /** Opens with the present key or, in the middle of a rotation, the previous one. */
  open(wrapped: readonly WrappedKey[]): Keyring;
  /** The key to rotate to. It is safely kept before it is returned. */
  next(wrapped: readonly WrappedKey[]): Buffer;
  /** The present and the previous key. It is the same array until one of them changes. */
  all(): readonly (Buffer | undefined)[];
}

export function masterKeyFromSettings(present: Buffer, previous: Buffer | undefined): MasterKey {
  const keys = [present, previous];
  return {
    all: () => keys,
    first: () => present,
    open: (wrapped) => openWithAny(keys, wrapped),
    next(wrapped) {
      if (!openKeyring(present, wrapped)) return present;
      throw new ReacherError('conflict', 'The database already uses the key in REACHER_MASTER_KEY', {
        hint: 'To rotate, first restart each replica with a new key there, and the old one in REACHER_PREVIOUS_MASTER_KEY.',
      });
    },
  };
}

/** The embedded store's key, which Reacher makes and keeps itself. */
export function masterKeyInDirectory(dataDir: string): MasterKey {
  const presentPath = join(dataDir, 'master.key');
  const previousPath = join(dataDir, 'master.key.previous');
  const read = (path: string): Buffer | undefined =>
    existsSync(path) ? Buffer.from(readFileSync(path, 'utf8'), 'base64') : undefined;

  let keys: (Buffer | undefined)[] | undefined;

  function write(path: string, key: Buffer): Buffer {
    writeFileSync(`${path}.new`, `${key.toString('base64')}\n`, { mode: 0o600, flush: true });
    renameSync(`${path}.new`, path);
    syncDirectory(dataDir);
    keys = undefined;
    return key;
  }

  function present(): Buffer {
    const key = read(presentPath);
    if (key) return key;
    throw new ReacherError('invalid_setting', `The master key of this database is missing from ${presentPath}`, {
      hint: 'Put that file back, or set REACHER_MASTER_KEY.',
    });
  }

  return {
    all() {
      keys ??= [read(presentPath), read(previousPath)];
      return keys;
    },
    first: () => read(presentPath) ?? write(presentPath, randomBytes(32)),
    open: (wrapped) => openWithAny([present(), read(previousPath)], wrapped),
    next(wrapped) {
      // After a rotation that was cut short, the new key is there already and the previous one is still needed.
      if (!openKeyring(present(), wrapped)) return present();
      write(previousPath, present());
      return write(presentPath, randomBytes(32));
    },
  };
}

/** Without this, a power cut could undo the rename after the database had committed to the new key. */
function syncDirectory(path: string): void {
  const directory = openSync(path, 'r');
  try {
    fsyncSync(directory);
  } catch {
    // Windows and some file systems cannot sync a directory.
  } finally {
    closeSync(directory);
  }
}

function openWithAny(keys: (Buffer | undefined)[], wrapped: readonly WrappedKey[]): Keyring {
  const keyring = keys.map((key) => key && openKeyring(key, wrapped)).find(Boolean);
  if (keyring) return keyring;
  throw new ReacherError('invalid_setting', 'The master key is not the one this data was sealed with', {
    hint: 'Set REACHER_MASTER_KEY to that key, or put its master.key back in the data directory.',
  });
}
