import { createHash, randomBytes } from 'node:crypto';
import { ReacherError } from '../../../core/errors.js';
import { converse, type Dialogue, nameOf, type RemoteFile } from './script-dialogue.js';
import {
  COPIES_HELD,
  type Expected,
  type Large,
  MAX_EDITABLE_BYTES,
  readScript,
  stageScript,
  writeScript,
} from './scripts.js';

/** A file as its host describes it. */
export interface Found {
  state: string;
  size: number;
  /** With every link followed. */
  realPath: string;
}

export interface Download extends Found {
  /** All that the host sends, which must be small enough to hold. */
  collect(): Promise<Buffer>;
  /** The bytes of a large file. They end with an error unless the host's own sum agrees. */
  checked(): AsyncGenerator<Buffer>;
  /** The host's SHA-256 of a large file. */
  sum(): Promise<string>;
}

export interface Upload {
  size: number;
  sha256: string;
  bytes: AsyncIterable<Buffer> | Iterable<Buffer>;
}

export function sha256Of(bytes: Buffer): string {
  return createHash('sha256').update(bytes).digest('hex');
}

export function download<T>(remote: RemoteFile, large: Large, take: (it: Download) => Promise<T>): Promise<T> {
  return converse(remote, readScript(large), async (host) => {
    host.endInput();
    const [state = '', size, ...path] = (await host.answer()).split(' ');
    if (state === 'missing' || state === 'too_large') await host.finish();

    let stderr: Promise<string> | undefined;
    async function sum(): Promise<string> {
      stderr ??= host.finish();
      const [found] = /[0-9a-f]{64}$/m.exec(await stderr) ?? [];
      if (found) return found;
      throw new ReacherError('bad_reply', `The host gave no checksum for ${nameOf(remote)}`);
    }
    async function* checked(): AsyncGenerator<Buffer> {
      const hash = createHash('sha256');
      for await (const piece of host.rest()) {
        hash.update(piece);
        yield piece;
      }
      if (hash.digest('hex') === (await sum())) return;
      throw new ReacherError('conflict', `${nameOf(remote)} changed while it was read`, { hint: 'Try again.' });
    }
    async function collect(): Promise<Buffer> {
      const pieces: Buffer[] = [];
      let length = 0;
      for await (const piece of host.rest()) {
        length += piece.length;
        if (length > MAX_EDITABLE_BYTES) throw tooMuch(remote);
        await remote.call.memory.reserve(piece.length * COPIES_HELD);
        pieces.push(piece);
      }
      return Buffer.concat(pieces);
    }
    return take({ state, size: Number(size), realPath: path.join(' '), collect, checked, sum });
  });
}

function tooMuch(remote: RemoteFile): ReacherError {
  return new ReacherError('too_large', `That is more than 2 MB of ${nameOf(remote)}`, {
    hint: 'Ask for fewer lines, or use save: true.',
  });
}

/** Resolves to whether the file is new. */
export async function replaceFile(remote: RemoteFile, upload: Upload, expected: Expected): Promise<boolean> {
  return (await send(remote, writeScript(newId(), upload.sha256, expected), upload, true)) === 'created';
}

/** Puts bytes in a private file, for a command to read. Resolves to its path. */
export async function stage(remote: RemoteFile, upload: Upload): Promise<string> {
  return (await send(remote, stageScript(newId(), upload.sha256), upload, false)).slice('staged '.length);
}

function newId(): string {
  return randomBytes(8).toString('hex');
}

async function send(remote: RemoteFile, script: string, { size, bytes }: Upload, replaces: boolean): Promise<string> {
  let sent: number | undefined;
  let answer: string | undefined;

  async function talk(host: Dialogue): Promise<string> {
    await host.answer();
    sent = 0;
    for await (const piece of bytes) {
      sent += piece.length;
      if (!(await host.write(piece))) break;
    }
    host.endInput();
    answer = await host.answer();
    await host.finish();
    return answer;
  }

  return converse(remote, script, talk).catch((error: unknown) => {
    if (answer) return answer;
    // A failure that the script has named comes with a hint, and has left the old file whole.
    if (sent === undefined || !(error instanceof ReacherError) || 'stderr' in error.fields) throw error;
    const fields = { bytes_sent: sent, size };
    if (replaces && sent === size) {
      const hint = 'It is whole, and either the old or the new one. Read it to see which.';
      throw new ReacherError('connection_lost', `${nameOf(remote)} was sent, but not confirmed`, {
        hint,
        fields: { ...fields, unconfirmed: true },
      });
    }
    const hint = `Nothing was changed or run. ${error.hint ?? 'Try again, or have the host fetch the file itself.'}`;
    throw new ReacherError(error.code, `${error.message}, after ${sent} of ${size} bytes`, { hint, fields });
  });
}
