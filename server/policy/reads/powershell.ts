import { ANY, type Command, type Word } from '../command/command.js';
import { quoted } from '../command/quoted.js';
import { CMDLETS, type Cmdlet, WINDOWS_ONLY } from './catalogue/windows.js';
import { firstObjection, notKnown, notSpelledOut, type Objection } from './entry.js';
import { opensSecret } from './secrets.js';

const COMMON = 'erroraction ea warningaction verbose';
/** A share on another machine, or a drive that is neither a disk nor the certificates. The registry holds environments too. */
const ELSEWHERE = /^\/\/|::|^(?!cert:)[a-z]{2,}:(?! )/i;
/** The cmdlets that put text of the caller's choosing into the pipeline. */
const MAKES_TEXT = /^(echo|write-output|convertfrom-json|get-date|get-content|gc|type|cat|select-string|sls)$/;
/** The cmdlets that take a path or a computer's name from the pipeline. */
const TAKES_TARGET = /^(get-(?!member)|g(ci|i|ps|sv|cim|wmi)$|(test|resolve)-path|set-location|(sl|cd|dir|ls|ps)$)/;

function cmdletOf({ windows }: Command, program: Word | undefined): Cmdlet | undefined {
  const name = program?.text.toLowerCase() ?? '';
  return CMDLETS.get(name) ?? (windows ? WINDOWS_ONLY.get(name) : undefined);
}

/** Why a statement for PowerShell or cmd is not a read. */
export function objectToCmdlet(command: Command, program: Word, args: readonly Word[]): Objection {
  const cmdlet = cmdletOf(command, program);
  if (!cmdlet) return notKnown(program.text);
  const unsure = args.find(({ shape }) => shape.includes(ANY));
  if (unsure) return notSpelledOut(unsure);
  const line = args.map(({ text }) => text).join(' ');
  if (cmdlet.only && !cmdlet.only.test(line)) return notKnown(`${program.text} ${line}`);

  const known = `${COMMON} ${cmdlet.parameters}`.split(/\s+/);
  const isParameter = ({ text }: Word): boolean => /^-[a-z]/i.test(text);
  const stray = args.filter(isParameter).find(({ text }) => !known.includes(text.slice(1).toLowerCase()));
  if (stray && cmdlet.parameters !== undefined) return notKnown(stray.text);

  const values = args.filter((word) => !isParameter(word)).flatMap(itemsOf);
  const remote = values.find(({ shape }) => ELSEWHERE.test(shape));
  if (remote) return notKnown(remote.text);
  if (!cmdlet.opens) return undefined;
  // Windows drops a name's trailing dots and spaces, and has short names such as `ENV~1` and streams after a colon.
  const disguised = values.find(({ shape }) => /~\d|[^./][. ]+(\/|$)|\/.*:|^\.\w+:|^[a-z]:[^/]|\[/i.test(shape));
  if (disguised) return notSpelledOut(disguised);
  return firstObjection(values, (file) => opensSecret(file, command.places, 'file', command.windows));
}

function itemsOf(word: Word): Word[] {
  return word.shape.split(',').map((shape) => ({ ...word, shape }));
}

/** A cmdlet that opens files takes them from the pipeline too, and then the line does not name them. */
export function objectToPipeline(commands: readonly Command[]): Objection {
  const cmdlets = commands.filter(({ mentions }) => mentions).map((it) => ({ ...cmdletOf(it, it.words[0]), ...it }));
  const listed = cmdlets.some(({ lists }) => lists);
  const opener = cmdlets.find(({ opens, piped }) => piped && opens && (listed || opens === 'always'));
  if (opener) return `only running would tell which files ${quoted(opener.text)} opens`;
  const first = cmdlets.findIndex((it) => MAKES_TEXT.test(nameOf(it)));
  const led = cmdlets.find((it, at) => first >= 0 && at > first && it.piped && TAKES_TARGET.test(nameOf(it)));
  return led ? `only running would tell what ${quoted(led.text)} is given` : objectToProcesses(cmdlets);
}

/** A process's `StartInfo` holds the environment. */
function objectToProcesses(commands: readonly Command[]): Objection {
  if (!commands.some((it) => /^(get-process|gps|ps)$/.test(nameOf(it)))) return undefined;
  const text = commands.map(({ words }) => words.map((word) => word.text).join(' ')).join('\n');
  const picksFields = /^select(-object)? (?!.*[*?])(-property |\w)/im.test(text);
  const shows = /startinfo|-expandproperty \S*[*?[]/i.test(text) || (/^convertto-json/im.test(text) && !picksFields);
  return shows
    ? "a process's `StartInfo` holds the environment: pick other properties with `Select-Object`"
    : undefined;
}

function nameOf({ words }: Command): string {
  return words[0]?.text.toLowerCase() ?? '';
}
