import { names } from './command.js';

/** Programs whose options are whole words after one dash. */
const WORD_OPTIONS = names('find go ip java openssl terraform tofu');
const SYNONYMS: ReadonlyMap<string, string> = new Map([
  ['--recursive', '-r'],
  ['--force', '-f'],
  ['--all', '-a'],
]);
/** Programs for which `-R` is `--recursive`. */
const CAPITAL_R = names('rm cp chmod chown chgrp');

export function isFlag(text: string): boolean {
  return /^-./.test(text) && text !== '--';
}

/** The options in one word of a pattern, each of which a command must have: `-rf` is `-r` and `-f`. */
export function flagsWanted(program: string, text: string): string[] {
  const [name = ''] = text.split('=', 1);
  const letters = [...name.slice(1)];
  const grouped = /^-[a-z]{1,4}$/i.test(name) && new Set(letters).size === letters.length && !WORD_OPTIONS.has(program);
  return (grouped ? letters.map((letter) => `-${letter}`) : [name]).map((flag) => canonical(program, flag));
}

/** Whether one word of a command gives an option, in a group, abbreviated or by its other name. */
export function givesFlag(program: string, text: string, wanted: string): boolean {
  const [name = ''] = text.split('=', 1);
  if (name.startsWith('--')) {
    const spellings = [wanted, ...[...SYNONYMS.keys()].filter((long) => SYNONYMS.get(long) === wanted)];
    return name === `-${wanted}` || spellings.some((long) => long.startsWith(name));
  }
  if (name === wanted || `-${name}` === wanted) return true;
  if (WORD_OPTIONS.has(program) || !/^-[a-z]$/i.test(wanted)) return false;
  const [group = ''] = /^-\w+/.exec(name) ?? [];
  return (CAPITAL_R.has(program) ? group.replaceAll('R', 'r') : group).includes(wanted.charAt(1));
}

/** cmd's `/s` and PowerShell's `-Recurse`, in any case, with either mark, and cut short as PowerShell permits. */
export function givesSwitch(text: string, wanted: string): boolean {
  const nameOf = (word: string): string => /^(?:--?|\/)([^:=]+)/.exec(word)?.[1]?.toLowerCase() ?? '';
  const [given, name] = [nameOf(text), nameOf(wanted)];
  return given !== '' && (name.startsWith(given) || (wanted.startsWith('-') && given.startsWith(name)));
}

function canonical(program: string, flag: string): string {
  return flag === '-R' && CAPITAL_R.has(program) ? '-r' : (SYNONYMS.get(flag) ?? flag);
}
