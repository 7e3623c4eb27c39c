import type { IncomingMessage } from 'node:http';
import type { Readable } from 'node:stream';
import { Busboy } from '@fastify/busboy';
import { ReacherError } from '../../core/errors.js';
import type { Values } from './sent.js';

/** The one form whose body is not read whole before its page gets it. */
export const UPLOAD_PATH = '/files/upload';

export interface Upload {
  name: string;
  type: string;
  bytes: AsyncIterable<Uint8Array>;
}

/** Reads a multipart form as far as its file, whose bytes then come no faster than they are taken. */
export function readUpload(incoming: IncomingMessage): Promise<{ fields: Values; upload?: Upload }> {
  return new Promise((resolve, reject) => {
    const headers = { 'content-type': incoming.headers['content-type'] ?? '' };
    const parser = new Busboy({ headers, limits: { parts: 10, files: 1, fieldSize: 1_000 } });
    const fields: Values = {};
    parser.on('field', (name, value) => {
      fields[name] = value;
    });
    parser.on('file', (_field, file, name, _encoding, type) => {
      // The error is seen by whoever reads the file, which may begin only later.
      file.on('error', () => {});
      incoming.on('close', () => incoming.complete || file.destroy(new Error('The sender left')));
      resolve({ fields, upload: name ? { name, type, bytes: whole(file) } : undefined });
    });
    parser.on('finish', () => resolve({ fields })).on('error', reject);
    incoming.on('error', reject).pipe(parser);
  });
}

async function* whole(file: Readable): AsyncGenerator<Uint8Array> {
  try {
    yield* file;
  } catch (cause) {
    throw new ReacherError('connection_lost', 'The upload was cut short', { cause });
  }
}
