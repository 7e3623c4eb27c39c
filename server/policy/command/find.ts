import { ANY, literal, names, substitute, WILD, type Word } from './command.js';

const ACTIONS = names('-exec -execdir -ok -okdir');

/** The commands in find's arguments. They are `doubtful` when one may start or end elsewhere than it seems to. */
export function readFind(args: readonly Word[]): { commands: Word[][]; doubtful: boolean } {
  const found = shapeOfFound(args);
  const commands: Word[][] = [];
  let doubtful = false;
  let open: Word[] | undefined;
  let previous: Word | undefined;
  for (const word of args) {
    const ends = word.shape === ';' || (word.shape === '+' && previous?.text === '{}');
    const starts = ACTIONS.has(word.shape);
    // The `-exec` before this one was the value of `-name`, or a variable held the `-exec` or the `;`.
    doubtful ||= open ? starts : ends;
    if (ends) open = undefined;
    else if (open) open.push(substitute(word, '{}', found));
    else if (starts) {
      open = [];
      commands.push(open);
    }
    previous = word;
  }
  return { commands, doubtful };
}

function shapeOfFound(args: readonly Word[]): string {
  const paths = args.filter(({ shape }) => !/^-[HLP]$/.test(shape));
  const firstTest = paths.findIndex(({ shape }) => /^[-(!]/.test(shape));
  const [start = literal('.'), ...others] = paths.slice(0, Math.max(firstTest, 0));
  // Two wildcards, since one would stand for everything in the directory, and find picks from it.
  return others.length > 0 ? ANY : `${start.shape}/${WILD}${WILD}`;
}
