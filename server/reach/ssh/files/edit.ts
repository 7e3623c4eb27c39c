import { ReacherError } from '../../../core/errors.js';
import type { Edit } from '../../../core/ports/ssh.js';
import { REDACTED } from '../../../core/secrets.js';
import { countMarks, type Decoded, mask, unmask } from './text.js';

const BOM = '\ufeff';

/**
 * Makes each edit in turn. They see the text with its secrets masked, so whether an `old` is found never depends on what
 * a secret holds. The secrets then go back in.
 */
export function applyEdits(file: Decoded, edits: readonly Edit[], scrub: (text: string) => string): Buffer {
  const { text: before, hidden } = mask(file.text, scrub);
  let text = before;
  for (const [index, edit] of edits.entries()) {
    const name = edits.length > 1 ? `edit ${index + 1}: ` : '';
    if (!canEncode(edit.new, file)) throw refused(`${name}new has characters that this file's encoding lacks`);
    text = replaceOnce(text, edit, name, hidden.length > 0);
    if (countMarks(text) !== hidden.length) throw uncovers();
  }
  const real = unmask({ text, hidden });
  // A short secret is known only as a whole word, so a letter put beside it would uncover it.
  const shown = (it: string): string => scrub(it).replace(/(?:\[REDACTED\])+/g, REDACTED);
  if (hidden.length > 0 && shown(real) !== shown(text)) throw uncovers();
  return Buffer.from(real, file.encoding);
}

/** New content, with the line ends, byte order mark and encoding of the text that it replaces. */
export function inStyleOf(file: Decoded | undefined, content: string): Buffer {
  if (!file || file.isBinary) return Buffer.from(content);
  const [hasCrlf, hasLf] = [file.text.includes('\r\n'), /(?<!\r)\n/.test(file.text)];
  const text = hasCrlf === hasLf ? content : withEnds(content, hasCrlf ? '\r\n' : '\n');
  const bom = file.text.startsWith(BOM) && !text.startsWith(BOM) ? BOM : '';
  return Buffer.from(bom + text, canEncode(text, file) ? file.encoding : 'utf8');
}

/** Either line end in `old` matches either in the file, and `new` gets those of the line where it goes. */
function replaceOnce(text: string, edit: Edit, name: string, hasSecrets: boolean): string {
  const [plain, old] = [withEnds(text, '\n'), withEnds(edit.old, '\n')];
  const at = plain.indexOf(old);
  if (at < 0) {
    const secrets = hasSecrets ? ' It cannot match any part of a stored secret.' : '';
    throw refused(`${name}old does not occur in the file`, `Read the file, and copy old exactly.${secrets}`);
  }
  const again = plain.indexOf(old, at + 1);
  if (again >= 0) {
    const [first, second] = [at, again].map((offset) => plain.slice(0, offset).split('\n').length);
    throw refused(`${name}old occurs more than once, as in lines ${first} and ${second}`, 'Add the text around it.');
  }
  const [start, end] = [offsetIn(text, at), offsetIn(text, at + old.length)];
  const next = text.indexOf('\n', start);
  const lineEnd = next < 0 ? text.lastIndexOf('\n') : next;
  const added = lineEnd < 0 ? edit.new : withEnds(edit.new, text[lineEnd - 1] === '\r' ? '\r\n' : '\n');
  return text.slice(0, start) + added + text.slice(end);
}

/** Where an offset that counts CRLF as one character lies in the text itself. */
function offsetIn(text: string, plainOffset: number): number {
  let offset = plainOffset;
  for (let at = text.indexOf('\r\n'); at >= 0 && at < offset; at = text.indexOf('\r\n', at + 2)) offset++;
  return offset;
}

function withEnds(text: string, end: string): string {
  return text.replace(/\r?\n/g, end);
}

function canEncode(text: string, { encoding }: Decoded): boolean {
  return Buffer.from(text, encoding).toString(encoding) === text;
}

function refused(message: string, hint = ''): ReacherError {
  return new ReacherError('invalid_input', message, { hint: `Nothing was changed. ${hint}`.trim() });
}

function uncovers(): ReacherError {
  return new ReacherError('holds_secret', 'This edit would change or uncover a stored secret in the file', {
    hint: `Nothing was changed. Leave each ${REDACTED}, and the character on either side of it, as it is.`,
  });
}
