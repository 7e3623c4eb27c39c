import { existsSync, readFileSync } from 'node:fs';
import { messageOf, ReacherError } from '../core/errors.js';
import { fileText } from '../core/formats/file-text.js';

/** A file that is not there reads as an empty one. */
export function readSettingsFile(path: string): string {
  try {
    return existsSync(path) ? fileText(path, readFileSync(path)) : '';
  } catch (cause) {
    if (cause instanceof ReacherError) throw cause;
    throw new ReacherError('invalid_setting', `Cannot read ${path}: ${messageOf(cause)}`);
  }
}
