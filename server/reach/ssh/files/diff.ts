import { FILE_HEADERS_ONLY, formatPatch, type StructuredPatchHunk, structuredPatch } from 'diff';
import type { Edit } from '../../../core/ports/ssh.js';
import { splitLines } from './text.js';

const CONTEXT_LINES = 3;
/** The work is at worst the lines times the differences. A limit of time would give one change two different diffs. */
const MAX_WORK = 10_000_000;
const MAX_DIFFERENCES = 1_000;
const NO_END = '\\ No newline at end of file';

/** A unified diff, which is empty if nothing differs. Without `before`, the file is new. */
export function diffOf(path: string, before: string | undefined, after: string): string {
  const hunks = hunksOf(before ?? '', after);
  const names = { oldFileName: before === undefined ? '/dev/null' : path, newFileName: path };
  const patch = { ...names, oldHeader: undefined, newHeader: undefined, hunks };
  return hunks.length > 0 ? formatPatch(patch, FILE_HEADERS_ONLY) : '';
}

/** Edits as they were given, for a file that may not be read yet. */
export function diffOfEdits(edits: readonly Edit[]): string {
  const hunks = edits.map((edit) => replacing(splitLines(edit.old), splitLines(edit.new)));
  return hunks.map((lines) => `@@\n${lines.filter((line) => line !== NO_END).join('\n')}\n`).join('');
}

/** Past the limit of work, all from the first difference to the last is shown as replaced. */
function hunksOf(before: string, after: string): StructuredPatchHunk[] {
  const [old, now] = [splitLines(before), splitLines(after)];
  const maxEditLength = Math.min(MAX_DIFFERENCES, Math.ceil(MAX_WORK / (old.length + now.length + 1)));
  const patch = structuredPatch('', '', before, after, '', '', { context: CONTEXT_LINES, maxEditLength });
  if (patch) return patch.hunks;

  const shorter = Math.min(old.length, now.length);
  let [head, tail] = [0, 0];
  while (head < shorter && old[head] === now[head]) head++;
  while (head + tail < shorter && old.at(-1 - tail) === now.at(-1 - tail)) tail++;
  const [removed, added] = [old.slice(head, old.length - tail), now.slice(head, now.length - tail)];
  const lines = replacing(removed, added);
  return [{ oldStart: head + 1, oldLines: removed.length, newStart: head + 1, newLines: added.length, lines }];
}

function replacing(removed: string[], added: string[]): string[] {
  const signed = (sign: string, lines: string[]): string[] =>
    lines.flatMap((line) => (line.endsWith('\n') ? sign + line.slice(0, -1) : [sign + line, NO_END]));
  return signed('-', removed).concat(signed('+', added));
}
