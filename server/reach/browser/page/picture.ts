import { readFile, rm, stat } from 'node:fs/promises';
import { ReacherError } from '../../../core/errors.js';
import { MAX_PICTURE_BYTES } from '../../../core/formats/media-type.js';
import type { Picture } from '../../../core/payload.js';

/** Reads the file that agent-browser wrote, and deletes it. */
export async function takePicture(path: string): Promise<Picture> {
  try {
    if ((await stat(path)).size <= MAX_PICTURE_BYTES) return { mimeType: 'image/png', bytes: await readFile(path) };
    throw new ReacherError('too_large', `The screenshot is over ${MAX_PICTURE_BYTES / 1e6} MB`, {
      hint: 'Leave out --full, or name an element.',
    });
  } finally {
    await rm(path, { force: true });
  }
}
