import { promisify } from 'node:util';
import { brotliDecompress, constants, gunzip, inflate, inflateRaw } from 'node:zlib';
import { messageOf, ReacherError, systemCode } from '../../core/errors.js';

export const MAX_REPLY_BYTES = 25 * 1024 * 1024;
export const ACCEPTED_CODINGS = 'gzip, deflate, br';
const MAX_CODINGS = 3;

export function tooLarge(): ReacherError {
  return new ReacherError('too_large', 'The reply is larger than 25 MB', {
    hint: 'Ask for less: a smaller page, a filter or a Range header.',
  });
}

/** Undoes each coding that Content-Encoding lists, off the event loop. A body that `isCut` gives what it holds so far. */
export async function decompress(body: Buffer, header: string, isCut = false): Promise<Buffer> {
  const codings = header.toLowerCase().match(/[^\s,]+/g) ?? [];
  if (codings.length > MAX_CODINGS) throw undecodable(header, `more than ${MAX_CODINGS} codings are stacked`);
  let bytes = body;
  for (const coding of codings.reverse()) {
    bytes = await undo(coding, bytes, isCut).catch((cause: unknown) => {
      if (systemCode(cause) === 'ERR_BUFFER_TOO_LARGE') throw tooLarge();
      // Bytes that are still packed are not passed on: no scrubber could see into them.
      throw undecodable(header, messageOf(cause));
    });
  }
  return bytes;
}

async function undo(coding: string, bytes: Buffer, isCut: boolean): Promise<Buffer> {
  const finishFlush = coding === 'br' ? constants.BROTLI_OPERATION_FLUSH : constants.Z_SYNC_FLUSH;
  const limit = { maxOutputLength: MAX_REPLY_BYTES, ...(isCut && { finishFlush }) };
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
