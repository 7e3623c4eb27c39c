import type { SshAction } from '../core/action.js';
import { type Command, isKnown, names, programOf, type Word } from './command/command.js';
import { FILE_COMMANDS } from './command/match-allow.js';
import { readCommands } from './command/read.js';

/** Programs with no verb, whose operands differ from one call to the next. */
const WITHOUT_VERB = names('touch mkdir rmdir cp mv ln kill');
/** Commands whose verb is their second operand, after a noun. */
const NOUN_FIRST =
  /^(aws|az|gcloud|gh|ip|service|consul|nomad|vault) |^(docker|podman) (compose|container|image|network|service|stack|system|volume)$|^kubectl (config|rollout|set)$/;
/** After these, the rest of the line is what runs. */
const RUNS_THE_REST = names('exec run');

/**
 * For each command of a line, the pattern for "the same kind of command": its wrappers, its program and its verb, such
 * as `sudo systemctl restart`. Where the verb is not plain to see, the pattern keeps more words and so covers less.
 */
export function kindsOfCommand(action: SshAction): string[] {
  const commands = readCommands(action);
  const wrappers = new Set(commands.map(({ wrapper }) => wrapper?.command));
  const patterns = commands
    .filter((command) => !wrappers.has(command))
    .map(leadingWords)
    .filter((words) => words.length > 0 && words.every(({ shape }) => isKnown(shape)))
    .map((words) => words.map(({ text }) => patternWord(text)).join(' '));
  return [...new Set(patterns)];
}

function leadingWords(command: Command): Word[] {
  let outer = command;
  while (outer.wrapper) outer = outer.wrapper.command;
  // A command inside a script, as in `sh -c`, is not among the outer words, so all of those are kept.
  const start = command.words[0] ? outer.words.indexOf(command.words[0]) : -1;
  return [...outer.assignments, ...outer.words.slice(0, start < 0 ? undefined : start + lengthOfKind(command))];
}

function lengthOfKind(command: Command): number {
  const program = programOf(command);
  const words = command.words.map(({ text }) => text);
  const isFlag = (index: number): boolean => words[index]?.startsWith('-') ?? false;
  if (WITHOUT_VERB.has(program)) return 1;
  if (FILE_COMMANDS.has(program)) return words.length;
  // A word after a flag may be that flag's value.
  const operands = [...words.keys()].filter((index) => index > 0 && !isFlag(index) && !isFlag(index - 1));
  const verb = operands[NOUN_FIRST.test(`${program} ${words[operands[0] ?? 0]}`) ? 1 : 0];
  return verb === undefined || RUNS_THE_REST.has(words[verb] ?? '') ? words.length : verb + 1;
}

function patternWord(text: string): string {
  if (/^[\w@%+=:./\\-]+$/.test(text)) return text;
  return text.includes("'") ? `"${text}"` : `'${text}'`;
}

/** The path with `*` for each number and id in it, such as that of an issue. A version such as `v2` stays. */
export function kindOfPath(path: string): string {
  return path.replace(/(?<=\/)(\d+|[A-Z][A-Z\d]+-\d+|(?=[a-f-]*\d)[\da-f-]{16,})(?=\/|$)/g, '*');
}
