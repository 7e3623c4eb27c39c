import { PassThrough } from 'node:stream';
import type { Dispatcher } from 'undici';
import { type Holding, MAX_WHOLE_BYTES } from '../../../core/budget.js';
import { ReacherError } from '../../../core/errors.js';
import { MAX_FILE_BYTES, type SavedFile } from '../../../core/ports/files.js';
import type { HttpReply } from '../../../core/ports/http.js';
import { checked } from './checksums.js';
import { tooLarge } from './decompress.js';

/** Of a reply that is to be a file, this much is held before the file is begun, and queued for it afterwards. */
const BEFORE_FILE_BYTES = 128 * 1024;

type ReplyHead = Pick<HttpReply, 'status' | 'headers'>;
type Received = Pick<HttpReply, 'body' | 'saved'>;

/** Where a large reply finds room. */
export interface Room {
  memory: Holding;
  /** Absent if the caller has no use for a file. */
  asFile?(head: ReplyHead, bytes: AsyncIterable<Buffer>): Promise<SavedFile>;
  /** Whether a file is what the caller asked for, and not only the place for what is too large to hold. */
  prefersFile?: boolean;
}

/**
 * Takes one reply's body in, no faster than there is room for it. It has no getters, because V8 puts those of an object
 * literal in its old generation, from where they would keep each whole call alive until a full collection.
 */
export interface Intake {
  size(): number;
  /** Whether all that has come is in memory, and nothing is being waited for. */
  isHeld(): boolean;
  add(chunk: Buffer): void;
  end(): Promise<Received>;
  /** Resolves to the error to report, which for a file says how far it got. */
  abandon(error: unknown): Promise<unknown>;
}

/** Throws at once for a reply that announces a length which there can be no room for. */
export function startIntake(head: ReplyHead, length: number, flow: Dispatcher.DispatchController, room?: Room): Intake {
  const asFile = head.status < 300 && !head.headers['content-encoding'] ? room?.asFile : undefined;
  if (length > (asFile ? MAX_FILE_BYTES : MAX_WHOLE_BYTES)) throw tooLarge(asFile ? MAX_FILE_BYTES : MAX_WHOLE_BYTES);
  const mostHeld = asFile && (room?.prefersFile || length > MAX_WHOLE_BYTES) ? BEFORE_FILE_BYTES : MAX_WHOLE_BYTES;
  const chunks: Buffer[] = [];
  let size = 0;
  let isWaiting = false;
  let file: { sink: PassThrough; saving: Promise<SavedFile> } | undefined;

  /** undici takes a server's close for a loss if it was paused on the very last bytes. */
  function pause(): void {
    if (size !== length) flow.pause();
  }

  function divert(save: NonNullable<Room['asFile']>): void {
    // The error is seen by whoever reads the sink, which may begin only later.
    const sink = new PassThrough({ highWaterMark: BEFORE_FILE_BYTES }).on('error', () => {});
    file = { sink: sink.on('drain', () => flow.resume()), saving: save(head, checked(head, sink)) };
    file.saving.catch((error: Error) => flow.abort(error));
    for (const chunk of chunks.splice(0)) if (!sink.write(chunk)) pause();
  }

  async function waitFor(turn: Promise<void>): Promise<void> {
    isWaiting = true;
    pause();
    await turn;
    isWaiting = false;
    flow.resume();
  }

  return {
    size: () => size,
    isHeld: () => !file && !isWaiting,
    add(chunk) {
      size += chunk.length;
      if (file) return void (file.sink.write(chunk) || pause());
      chunks.push(chunk);
      if (size > mostHeld) {
        room?.memory.release(size - chunk.length);
        return asFile ? divert(asFile) : flow.abort(tooLarge());
      }
      const turn = room?.memory.reserve(chunk.length);
      if (turn) waitFor(turn).catch((error) => flow.abort(error));
    },
    async end() {
      if (file) file.sink.end();
      else if (room?.prefersFile && size > 0) for await (const _ of checked(head, chunks));
      return { body: Buffer.concat(chunks.splice(0)), ...(file && { saved: await file.saving }) };
    },
    async abandon(error) {
      chunks.length = 0;
      const isStarved = isWaiting && error instanceof ReacherError && error.code === 'timeout';
      if (!file) return isStarved ? new ReacherError('busy', 'Too many large replies are being read at once') : error;
      file.sink.destroy(error instanceof Error ? error : new Error(String(error)));
      return file.saving.then(
        () => error,
        (told: unknown) => told,
      );
    },
  };
}
