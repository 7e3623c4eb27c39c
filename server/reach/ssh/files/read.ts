import { ReacherError } from '../../../core/errors.js';
import { MAX_FILE_BYTES } from '../../../core/ports/files.js';
import type { FilePlan, FileRead } from '../../../core/ports/ssh.js';
import { nameOf, type RemoteFile } from './script-dialogue.js';
import { revisionOf, type Supplies } from './supplies.js';
import { countMarks, type Decoded, decode, linesOf, mask } from './text.js';
import { type Download, download, sha256Of } from './transfer.js';

/** A large file is cut on its host this far from the lines that were asked for, so that a key across them is known. */
const MARGIN_LINES = 200;
const READ_ON = 'Pass file as cursor, with find or tail, or ask for lines.';
const SEND_ON = 'This is not text. Pass it as file to send it on, or as cursor to list an archive.';

export function readFile(supplies: Supplies, remote: RemoteFile, { lines, save = false }: FilePlan): Promise<FileRead> {
  const first = Math.max((lines?.from ?? 1) - MARGIN_LINES, 1);
  const large = lines
    ? { lines: [first, lines.to + MARGIN_LINES] satisfies [number, number] }
    : { stream: MAX_FILE_BYTES, always: save };

  return download(remote, large, async (found): Promise<FileRead> => {
    const { state, size, realPath } = found;
    const label = { name: remote.path, source: `${remote.login.machine.host}:${realPath}` };
    if (state === 'missing' || state === 'too_large') throw cannotRead(remote, found);
    if (state === 'large' && !lines) {
      const saved = await supplies.files.save(remote.call, label, found.checked());
      const revision = revisionOf(supplies, remote, realPath, await found.sum());
      return { revision, saved, hint: save ? undefined : `It is too large to show. ${READ_ON}` };
    }

    const bytes = await found.collect();
    const file = decode(bytes);
    if (state === 'large') {
      if (file.isBinary) throw new ReacherError('invalid_input', `${nameOf(remote)} is not text, so it has no lines`);
      return { size, ...excerpt(remote, file, lines, first) };
    }
    const revision = revisionOf(supplies, remote, realPath, sha256Of(bytes));
    if (save || file.isBinary) {
      const hint = save ? undefined : `${lines ? 'lines was not applied. ' : ''}${SEND_ON}`;
      return { revision, saved: await supplies.files.save(remote.call, label, [bytes]), hint };
    }
    return { revision, size: bytes.length, ...excerpt(remote, file, lines) };
  });
}

/** `first` is the number of the first line, of a text that is only part of its file. */
function excerpt({ call }: RemoteFile, file: Decoded, range: FilePlan['lines'], first?: number): FileRead {
  const encoding = file.encoding === 'utf8' ? undefined : file.encoding;
  if (!range) return { encoding, content: file.text };
  const masked = mask(file.text, call.scrubQuietly);
  const all = linesOf(masked);
  const skipped = (first ?? 1) - 1;
  const chosen = all.slice(range.from - 1 - skipped, range.to - skipped);
  const content = chosen.join('');
  if (masked.text !== file.text) call.redacted += countMarks(content);
  return {
    encoding,
    lines: chosen.length > 0 ? `${range.from}-${range.from + chosen.length - 1}` : undefined,
    total_lines: first === undefined ? all.length : undefined,
    note: chosen.length > 0 ? undefined : `The file ends before line ${range.from}.`,
    content,
  };
}

function cannotRead(remote: RemoteFile, { state, size }: Download): ReacherError {
  if (state === 'missing') return new ReacherError('not_found', `There is no file ${nameOf(remote)}`);
  return new ReacherError('too_large', `${nameOf(remote)} has ${size} bytes, and a file may be at most 200 MB`, {
    hint: 'Ask for lines, or use a command such as tail or grep.',
  });
}
