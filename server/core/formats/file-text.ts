import { ReacherError } from '../errors.js';

export const MAX_TEXT_BYTES = 8 * 1024 * 1024;
export const MAX_TEXT_SIZE = '8 MiB';

/** The text of a file that a person saved, without a byte order mark. */
export function fileText(name: string, bytes: Uint8Array): string {
  if (bytes.length > MAX_TEXT_BYTES) throw new ReacherError('too_large', `${name} is larger than ${MAX_TEXT_SIZE}`);
  const notText = new ReacherError('invalid_input', `${name} is not UTF-8 text`, {
    hint: 'Save the file again as UTF-8.',
  });
  // UTF-16 without a byte order mark is valid UTF-8, with a NUL beside each letter.
  if (bytes.includes(0)) throw notText;
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw notText;
  }
}

/** Puts the file's name before each "line N" of an error. */
export function inFile(name: string, error: unknown): unknown {
  if (!(error instanceof ReacherError)) return error;
  const message = error.message.replace(/^line \d+:/gm, (line) => `${name}, ${line}`);
  return new ReacherError(error.code, message, { hint: error.hint });
}
