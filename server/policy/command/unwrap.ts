import { ANY, isKnown, literal, names, programOf, substitute, unknown, type Word } from './command.js';
import { readFind } from './find.js';
import { type Option, readOptions } from './options.js';
import { concat } from './posix-words.js';
import { WRAPPERS, type Wrapper } from './wrappers.js';

/** What a command runs besides itself. */
export type Inner =
  /** `file` is the script that a shell is to read. */
  | { kind: 'command'; words: Word[]; chdir?: Word; file?: Word }
  /** `parts` are the arguments that the script is made of. */
  | { kind: 'script'; script: Word; parts: Word[]; repeats?: boolean }
  | { kind: 'powershell'; parts: Word[] }
  /** A shell that reads its script from standard input. */
  | { kind: 'stdin' }
  | { kind: 'opaque' };

export const SHELLS = names('sh bash rbash dash ash zsh ksh mksh csh tcsh fish');
const OPAQUE: Inner = { kind: 'opaque' };

export function unwrap(words: readonly Word[]): Inner[] {
  const program = programOf({ words: words.slice(0, 1) });
  const args = words.slice(1);
  if (args.length === 1 && /^--(help|version)$/.test(args[0]?.shape ?? '')) return [];
  const wrapper = WRAPPERS.get(program);
  if (wrapper) return unwrapWrapper(program, wrapper, args);
  if (SHELLS.has(program)) return [...(program === 'fish' ? fishScripts(args) : []), ...unwrapShell(args)];
  switch (program) {
    case '.':
    case 'source':
      return scriptFile(readOptions(args, {}).rest);
    case 'find': {
      const { commands, doubtful } = readFind(args);
      return [...(doubtful ? [OPAQUE] : []), ...commands.map((it): Inner => ({ kind: 'command', words: it }))];
    }
    case 'trap':
      return readOptions(args, {}).rest.slice(0, 1).map(deferred);
    case 'pwsh':
    case 'powershell':
    case 'cmd':
      return [{ kind: 'powershell', parts: [...words] }];
    // These make another name run something, or build command lines by rules of their own.
    case 'alias':
      return args.some(({ shape }) => shape.includes('=') || !isKnown(shape)) ? [OPAQUE] : [];
    case 'hash':
      return args.some(({ shape }) => /^-\w*p/.test(shape)) ? [OPAQUE] : [];
    case 'parallel':
      return [OPAQUE];
    default:
      return [];
  }
}

/** Whether a wrapper leaves the current directory for one that the line does not name, as `sudo -i` does. */
export function movesAway(words: readonly Word[]): boolean {
  const wrapper = WRAPPERS.get(programOf({ words: words.slice(0, 1) }));
  if (!wrapper?.moves) return false;
  const { moves } = wrapper;
  return (
    moves === true || readOptions(words.slice(1), wrapper).options.some(({ name }) => moves.split(' ').includes(name))
  );
}

function unwrapWrapper(program: string, wrapper: Wrapper, args: Word[]): Inner[] {
  const { options, rest } = readOptions(args, wrapper);
  const given = (list = ''): Option[] => options.filter(({ name }) => list.split(' ').includes(name));
  const values = (list?: string): Word[] => given(list).flatMap(({ value }) => value ?? []);
  if (given(wrapper.inert).length > 0) return [];

  // An unquoted expansion among the options may end them early.
  const doubt = args.slice(0, args.length - rest.length).some(({ splits }) => splits) ? [OPAQUE] : [];
  const scripts = values(wrapper.script);
  if (scripts.length > 0) return [...doubt, ...scripts.map((script) => scriptOf([script]))];
  const [split] = program === 'env' ? values('S --split-string') : [];
  if (split) return [OPAQUE, scriptOf([literal('env'), split, ...rest])];
  if (program === 'su' || (program === 'runuser' && given('u --user').length === 0)) {
    return [...doubt, ...unwrapShell(rest.slice(program === 'su' ? 0 : 1))];
  }
  if (rest.length === 0) {
    return wrapper.shell === true || given(wrapper.shell).length > 0 ? [...doubt, { kind: 'stdin' }] : doubt;
  }
  if (wrapper.joins && !(program === 'watch' && given('x --exec').length > 0)) return [...doubt, scriptOf(rest)];
  const words = program === 'xargs' ? withInput(rest, given('I J i --replace')) : rest;
  return [...doubt, { kind: 'command', words, chdir: values(wrapper.chdir).at(-1) }];
}

/** xargs puts what it reads in place of a marker, or else after the last argument. */
function withInput(words: Word[], markers: Option[]): Word[] {
  const marker = markers.at(-1);
  if (!marker) return [...words, unknown('…', true)];
  if (marker.value && !isKnown(marker.value.shape)) return [unknown(marker.value.text, true), ...words];
  return words.map((word) => substitute(word, marker.value?.shape || '{}', ANY));
}

function unwrapShell(args: Word[]): Inner[] {
  const dashed = args.map((word) => (/^\+[a-zA-Z]+$/.test(word.shape) ? literal(`-${word.shape.slice(1)}`) : word));
  const { options, rest } = readOptions(dashed, { detached: 'oO', long: 'init-file rcfile' });
  const has = (letter: string): boolean => options.some(({ name }) => name === letter);
  const doubt = dashed.slice(0, args.length - rest.length).some(({ shape }) => !isKnown(shape)) ? [OPAQUE] : [];
  if (has('c')) return [...doubt, scriptOf(rest.slice(0, 1))];
  return [...doubt, ...(has('s') ? [{ kind: 'stdin' } as const] : scriptFile(rest))];
}

/** fish takes scripts as the values of options, and any number of them. */
function fishScripts(args: Word[]): Inner[] {
  const { options } = readOptions(args, { short: 'cC', long: 'command init-command' });
  return options.flatMap(({ value }) => (value ? [scriptOf([value])] : []));
}

/** A script in a file is judged as the program that it is; one that is piped in cannot be. */
function scriptFile(words: Word[]): Inner[] {
  const [file] = words;
  if (!file || file.shape === '/dev/stdin') return [{ kind: 'stdin' }];
  return /(^|\/)(stdin|fd\/+\d+)$/.test(file.shape) ? [OPAQUE] : [{ kind: 'command', words, file }];
}

function scriptOf(parts: Word[]): Extract<Inner, { kind: 'script' }> {
  return { kind: 'script', script: concat(parts, ' '), parts };
}

function deferred(script: Word): Inner {
  return { ...scriptOf([script]), repeats: true };
}
