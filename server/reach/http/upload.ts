import { createHash } from 'node:crypto';
import type { Call } from '../../core/call.js';
import { ReacherError } from '../../core/errors.js';
import type { Files, SentFile } from '../../core/ports/files.js';
import type { HttpRequest } from '../../core/ports/http.js';
import { refuseOverrideIn } from './overrides.js';

const MAX_FILES = 20;

/** A body that is read from kept files as it is sent. */
export interface Upload {
  files: SentFile[];
  size: number;
  open(): AsyncIterable<Uint8Array>;
  sha256(): Promise<string>;
}

/** With an `upload`, `body` holds only what the caller wrote round the files, which is what the rules can read. */
export interface Sendable extends Omit<HttpRequest, 'pieces'> {
  upload?: Upload;
}

/** Looks up the files that a request names. */
export async function withUpload({ pieces, ...request }: HttpRequest, call: Call, store: Files): Promise<Sendable> {
  if (!pieces) return request;
  const files: SentFile[] = [];
  const parts: (Uint8Array | SentFile)[] = [];
  for (const piece of pieces) {
    if (piece instanceof Uint8Array) parts.push(piece);
    else {
      if (files.length === MAX_FILES)
        throw new ReacherError('invalid_input', `A request sends at most ${MAX_FILES} files`);
      const file = await store.describe(call, piece.file);
      files.push(file);
      parts.push(...(piece.headOf ? [Buffer.from(piece.headOf(file))] : []), file);
    }
  }

  async function* open(): AsyncGenerator<Uint8Array> {
    for (const part of parts) yield* part instanceof Uint8Array ? [part] : store.open(call, part.file);
  }
  const whole = parts.length === 1 ? files[0] : undefined;
  async function sha256(): Promise<string> {
    if (whole) return whole.sha256;
    const hash = createHash('sha256');
    for await (const bytes of open()) hash.update(bytes);
    return hash.digest('hex');
  }

  const size = parts.reduce((sum, part) => sum + (part instanceof Uint8Array ? part.length : part.size), 0);
  const headers = { 'content-type': whole?.type || 'application/octet-stream', ...request.headers };
  const body = Buffer.concat(parts.filter((part) => part instanceof Uint8Array));
  return { ...request, headers, body, upload: { files, size, open, sha256 } };
}

/** A file that is the whole body of a POST could ask for another method, behind the backs of the rules. */
export async function screenUpload({ method, headers, body, upload }: Sendable): Promise<void> {
  if (upload && method === 'POST' && !body?.length)
    await refuseOverrideIn(headers['content-type'] ?? '', upload.open());
}
