import { z } from 'zod';
import type { Access } from '../access.js';
import type { Holding } from '../budget.js';
import type { Scrubbing } from '../secrets.js';

export const MAX_FILE_BYTES = 200 * 1024 * 1024;

export const fileIdSchema = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^file_[0-9a-f]{16}$/, 'expected the id that an earlier result gave as `file`, such as file_0123456789abcdef');

/** What a result says in place of a file's bytes. */
export interface SavedFile {
  file: string;
  name: string;
  size: number;
  sha256: string;
  /** Present if a stored secret was found in the file, which then cannot be sent on. */
  note?: string;
}

export interface FileLabel {
  name: string;
  /** Where the bytes came from, for an approver: `GET https://…`, or `web-1:/var/log/syslog`. */
  source: string;
  /** The Content-Type, if the source gave one. */
  type?: string;
}

/** A file as an action names it, so that an approval shows it and holds for these bytes alone. */
export interface SentFile extends FileLabel, Omit<SavedFile, 'note'> {}

export interface ListedFile extends SentFile {
  holdsSecret: boolean;
  expiresAt: Date;
}

/** What files need of a call. */
export interface FileCall extends Scrubbing {
  readonly access: Access;
  readonly signal: AbortSignal;
  /** Without it, each transfer has a part of the memory budget to itself. */
  readonly memory?: Holding;
}

/** Bytes that move between targets without passing the model. Each file is one member's, for an hour. */
export interface Files {
  /** Keeps all of the stream or nothing. A failure has `bytes_received` among its fields. */
  save(call: FileCall, label: FileLabel, bytes: AsyncIterable<Uint8Array> | Iterable<Uint8Array>): Promise<SavedFile>;
  /** For an action's `files`. Throws `not_found`, or `holds_secret` for a file that cannot be sent on. */
  describe(call: FileCall, file: string): Promise<SentFile>;
  /** The bytes, for sending on. It refuses what `describe` does, and fails at any piece that is not as it was saved. */
  open(call: FileCall, file: string): AsyncIterable<Buffer>;
  /** A member's files, by the member's id, newest first. */
  list(member: string): Promise<ListedFile[]>;
  remove(member: string, file: string): Promise<void>;
}
