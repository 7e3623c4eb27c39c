import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ReacherError } from '../core/errors.js';

/** The embedded store's master key. It is made only for a new database: another key would open nothing. */
export function masterKeyFromFile(dataDir: string, { create }: { create: boolean }): Buffer {
  const path = join(dataDir, 'master.key');
  if (!existsSync(path)) {
    if (!create) {
      throw new ReacherError('invalid_setting', `The master key of this database is missing from ${path}`, {
        hint: 'Put that file back, or set REACHER_MASTER_KEY.',
      });
    }
    writeFileSync(path, `${randomBytes(32).toString('base64')}\n`, { mode: 0o600, flag: 'wx', flush: true });
  }
  return Buffer.from(readFileSync(path, 'utf8'), 'base64');
}
