import { createHmac } from 'node:crypto';
import type { Scrubber } from '../../../core/call.js';
import type { Files } from '../../../core/ports/files.js';
import type { RemoteFile } from './script-dialogue.js';

/** What reading and writing files need of the server. */
export interface Supplies {
  files: Files;
  revisionKey: Uint8Array;
  /** What a read hides besides stored secrets, and so must a diff and an edit. */
  hidePrivateKeys: Scrubber;
}

/** A plain hash would let a member try guesses at a secret, since they can read all else in the file. */
export function revisionOf({ revisionKey }: Supplies, { login }: RemoteFile, realPath: string, sha256: string): string {
  return createHmac('sha256', revisionKey)
    .update(JSON.stringify([login.machine.id, realPath, sha256]))
    .digest('hex')
    .slice(0, 16);
}
