import { createHmac } from 'node:crypto';
import type { Lane } from '../../../core/budget.js';
import type { Scrubber } from '../../../core/call.js';
import type { Files } from '../../../core/ports/files.js';
import type { Target } from './dialogue.js';

/** What reading and writing files need of the server. */
export interface Supplies {
  files: Files;
  /** The part of the memory budget for what is held whole. */
  room: Lane;
  revisionKey: Uint8Array;
  /** What a read hides besides stored secrets, and so must a diff and an edit. */
  hidePrivateKeys: Scrubber;
}

/** A plain hash would let a member try guesses at a secret, since they can read all else in the file. */
export function revisionOf({ revisionKey }: Supplies, { login }: Target, realPath: string, sha256: string): string {
  return createHmac('sha256', revisionKey)
    .update(JSON.stringify([login.machine.id, realPath, sha256]))
    .digest('hex')
    .slice(0, 16);
}
