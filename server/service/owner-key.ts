import { readFile } from 'node:fs/promises';
import { messageOf, ReacherError } from '../core/errors.js';
import { type PrivateKey, parsePrivateKey } from '../reach/ssh/private-key.js';

export async function readOwnerKey(path: string, email: string): Promise<PrivateKey> {
  try {
    return await parsePrivateKey(await readFile(path, 'utf8'), email, 'environment');
  } catch (error) {
    const hint = error instanceof ReacherError ? error.hint : undefined;
    throw new ReacherError('invalid_setting', `SSH_KEY_PATH: ${messageOf(error)}`, { hint });
  }
}
