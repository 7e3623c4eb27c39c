import { visible } from '../../core/formats/text.js';

const MAX_QUOTED = 200;

/** A command or a part of one, as a reason shows it. */
export function quoted(text: string): string {
  const [line = ''] = text.trim().split('\n', 1);
  // Only whole words: half of a secret would escape the scrubber.
  const shown = line.length > MAX_QUOTED ? line.slice(0, line.lastIndexOf(' ', MAX_QUOTED) + 1) : line;
  return `\`${visible(shown)}${shown.length < text.trim().length ? '…' : ''}\``;
}
