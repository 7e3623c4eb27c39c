import { promisify } from 'node:util';
import { brotliDecompress, constants, gunzip, inflate, inflateRaw } from 'node:zlib';
import { MAX_WHOLE_BYTES } from '../../core/budget.js';
import { messageOf, ReacherError, systemCode } from '../../core/errors.js';

/** Up to this size a reply needs no place in the memory budget. */
export const SMALL_REPLY_BYTES = 512 * 1024;
export const ACCEPTED_CODINGS = 'gzip, deflate, br';
const MAX_CODINGS = 3;

export function tooLarge(limit = MAX_WHOLE_BYTES): ReacherError {
  return new ReacherError('too_large', `The reply is larger than ${limit / 2 ** 20} MB`, {
    hint: 'Ask for less: a smaller page, a filter or a Range header. With save, a reply may be 200 MB.',
  });
}

/** Undoes each coding that Content-Encoding lists, off the event loop. A body that `isCut` gives what it holds so far. */
export async function decompress(
  body: Buffer,
  header: string,
  isCut = false,
  makeRoom?: () => Promise<void>,
): Promise<Buffer> {
  const codings = header.toLowerCase().match(/[^\s,]+/g) ?? [];
  if (codings.length > MAX_CODINGS) throw undecodable(header, `more than ${MAX_CODINGS} codings are stacked`);
  let bytes = body;
  for (const coding of codings.reverse()) {
    const packed = bytes;
    async function again(cause: unknown): Promise<Buffer> {
      if (!overflowed(cause)) throw cause;
      await makeRoom?.();
      return undo(coding, packed, isCut, MAX_WHOLE_BYTES);
    }
    bytes = await undo(coding, packed, isCut, SMALL_REPLY_BYTES)
      .catch(again)
      .catch((cause: unknown) => {
        if (cause instanceof ReacherError) throw cause;
        if (overflowed(cause)) throw tooLarge();
        // Bytes that are still packed are not passed on: no scrubber could see into them.
        throw undecodable(header, messageOf(cause));
      });
  }
  return bytes;
}

function overflowed(cause: unknown): boolean {
  return systemCode(cause) === 'ERR_BUFFER_TOO_LARGE';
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
