import { visible } from '../core/formats/text.js';
import type { Difference } from '../core/team-file.js';
import { print, tell } from './terminal.js';

const SIGNS = { add: '+', change: '~', remove: '-', keep: '=' };

export function printDifferences(differences: readonly Difference[]): void {
  for (const { action, kind, name, details } of differences) {
    const note = action !== 'keep' ? '' : details.length > 0 ? ' (kept)' : ' (not in the file; --prune removes it)';
    print(visible(`${SIGNS[action]} ${kind} ${name}${note}`));
    for (const detail of details) print(visible(`    ${detail}`));
  }
}

export function tellChanges(differences: readonly Difference[], dryRun: boolean | undefined): void {
  const count = differences.filter(({ action }) => action !== 'keep').length;
  const changes = `${count} ${count === 1 ? 'change' : 'changes'}`;
  if (count === 0) tell('No changes.');
  else tell(dryRun ? `${changes} to make. This was a dry run, so none was made.` : `Made ${changes}.`);
}
