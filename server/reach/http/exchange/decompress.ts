import { promisify } from 'node:util';
import { brotliDecompress, constants, gunzip, inflate, inflateRaw } from 'node:zlib';
import { type Holding, MAX_WHOLE_BYTES } from '../../../core/budget.js';
import { messageOf, ReacherError, systemCode } from '../../../core/errors.js';

export const ACCEPTED_CODINGS = 'gzip, deflate, br';
/** Room is made for this much at first, and for four times as much after each attempt that overflows. */
const FIRST_TRY_BYTES = MAX_WHOLE_BYTES / 4 ** 4;
const MAX_CODINGS = 3;

export function tooLarge(limit = MAX_WHOLE_BYTES): ReacherError {
  return new ReacherError('too_large', `The reply is larger than ${limit / 2 ** 20} MB`, {
    hint: 'Ask for less: a smaller page, a filter or a Range header. With save, a reply may be 200 MB.',
  });
}

/** Undoes each coding that Content-Encoding lists, off the event loop. A body that `isCut` gives what it holds so far. */
export async function decompress(body: Buffer, header: string, isCut = false, memory?: Holding): Promise<Buffer> {
  const codings = header.toLowerCase().match(/[^\s,]+/g) ?? [];
  if (codings.length > MAX_CODINGS) throw undecodable(header, `more than ${MAX_CODINGS} codings are stacked`);
  let bytes = body;
  for (const coding of codings.reverse()) {
    bytes = await undoWithin(coding, bytes, isCut, memory).catch((cause: unknown) => {
      if (cause instanceof ReacherError) throw cause;
      // Bytes that are still packed are not passed on: no scrubber could see into them.
      throw undecodable(header, messageOf(cause));
    });
  }
  return bytes;
}

async function undoWithin(coding: string, packed: Buffer, isCut: boolean, memory?: Holding): Promise<Buffer> {
  for (let [reserved, limit] = [0, FIRST_TRY_BYTES]; limit <= MAX_WHOLE_BYTES; [reserved, limit] = [limit, limit * 4]) {
    await memory?.reserve(limit - reserved);
    try {
      const bytes = await undo(coding, packed, isCut, limit);
      memory?.release(limit - bytes.length + packed.length);
      return bytes;
    } catch (cause) {
      if (systemCode(cause) !== 'ERR_BUFFER_TOO_LARGE') throw cause;
    }
  }
  throw tooLarge();
}

async function undo(coding: string, bytes: Buffer, isCut: boolean, maxOutputLength: number): Promise<Buffer> {
  const finishFlush = coding === 'br' ? constants.BROTLI_OPERATION_FLUSH : constants.Z_SYNC_FLUSH;
  const limit = { maxOutputLength, ...(isCut && { finishFlush }) };
  switch (coding) {
    case 'identity':
    case 'none':
      return bytes;
    case 'gzip':
    case 'x-gzip':
      return promisify(gunzip)(bytes, limit);
    case 'br':
      return promisify(brotliDecompress)(bytes, limit);
    case 'deflate':
      // Some servers leave out the zlib wrapper (RFC 9110, section 8.4.1.2), whose first byte names method 8.
      return promisify(bytes.readUInt8() % 16 === 8 ? inflate : inflateRaw)(bytes, limit);
    default:
      throw new Error(`Reacher asks for and reads only ${ACCEPTED_CODINGS}`);
  }
}

function undecodable(header: string, why: string): ReacherError {
  return new ReacherError('bad_reply', `The body came as ${header} and cannot be decoded: ${why}`, {
    hint: 'Try again with the header Accept-Encoding: identity.',
  });
}
