import type { Scrubber } from '../../core/call.js';
import type { FileLabel } from '../../core/ports/files.js';
import { redactText } from '../redact.js';

const MAX_NAME_CHARS = 200;
const MAX_SOURCE_CHARS = 500;

/** A name is chosen by the source, and may become a file's name elsewhere, so it holds no path. */
export function tidyLabel({ name, source, type }: FileLabel, scrub: Scrubber): FileLabel {
  const last = scrub(name).split(/[/\\]/).at(-1) ?? '';
  const plain = last.replace(/\p{C}/gu, '').trim().slice(-MAX_NAME_CHARS).toWellFormed();
  return {
    name: /^\.*$/.test(plain) ? 'file' : plain,
    source: redactText(source, scrub).slice(0, MAX_SOURCE_CHARS).toWellFormed(),
    type:
      type &&
      scrub(type)
        .replace(/[^ -~]/g, '')
        .slice(0, MAX_NAME_CHARS),
  };
}
