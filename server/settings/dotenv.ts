import { parse } from 'dotenv';
import { ReacherError } from '../core/errors.js';
import { readSettingsFile } from './file.js';
import { withProxyNames } from './network.js';

/** A guard that is lost leaves Reacher doing what its owner forbade, so a line that only looks like one is an error. */
const GUARDS = ['DRY_RUN', 'SSH_BLOCKED_COMMANDS', 'SSH_ALLOWED_DIRS'];
const GUARD_IN_VALUE = new RegExp(`(${GUARDS.join('|')})\\s*=`);

/** One line, or an assignment whose quoted value goes on over several. */
const ENTRY = /^[ \t]*(?:export[ \t]+)?[\w.-]+[ \t]*=[ \t]*(["'`])(?:\\.|(?!\1)[^\\])*\1[ \t]*(?:#[^\n]*)?$|^[^\n]+/gms;

export interface Dotenv {
  variables: Record<string, string>;
  /** Where each variable is set, such as ".env, line 3". */
  places: Map<string, string>;
}

/** Reads `.env` entry by entry, because dotenv skips what it cannot read and lets the last of two values win. */
export function readDotenv(path: string, settings: readonly string[]): Dotenv {
  const text = readSettingsFile(path).replace(/\r\n?/g, '\n');
  const variables: Record<string, string> = {};
  const places = new Map<string, string>();
  let [line, offset, previous] = [1, 0, ''];

  for (const { 0: entry, index } of text.matchAll(ENTRY)) {
    line += text.slice(offset, index).split('\n').length - 1;
    offset = index;
    if (/^\s*(#|$)/.test(entry)) continue;
    const place = `${path}, line ${line}`;
    const [name = '', value = ''] = Object.entries(parse(entry))[0] ?? [];
    const isOurs = Object.keys(withProxyNames({ [name]: name })).some((it) => settings.includes(it));
    const fault = isOurs ? faultInValue(name, value, entry) : faultInName(name, entry, previous, settings);
    const swallowed = GUARD_IN_VALUE.exec(value)?.[1];
    const repeats = isOurs && value.trim() && places.has(name) && variables[name] !== value;
    const problem =
      fault ??
      (swallowed && `${swallowed} has become part of the value of ${name}; put it on a line of its own`) ??
      (repeats && `${name} is also set at ${places.get(name)}; keep one, with a list's items separated by commas`);
    if (problem) throw new ReacherError('invalid_setting', `${place}: ${problem}`);
    previous = name;
    if (!name || !value.trim()) continue;
    variables[name] = value;
    places.set(name, place);
  }
  return { variables, places };
}

function faultInValue(name: string, value: string, entry: string): string | undefined {
  const isCutShort = value !== '' && !/=\s*["'`]/.test(entry) && entry.includes(`${value}#`);
  return isCutShort ? `the # in ${name} starts a comment; put the value in quotes, or a space before the #` : undefined;
}

/** Other programs read `.env` too, so only a line that bears on one of our settings is ours to refuse. */
function faultInName(name: string, entry: string, previous: string, settings: readonly string[]): string | undefined {
  const word = /^\W*(?:export\s+|set\s+|env:)?([\w.-]+)/i.exec(entry)?.[1]?.toUpperCase() ?? '';
  const core = (it: string): string => it.replace(/[^A-Z]/g, '').replace(/^(REACHER)?(SSH)?|(ECTORIE)?S$/g, '');
  const meant = settings.includes(word) ? word : GUARDS.find((guard) => core(guard) === core(word));
  if (meant) return `write it as ${meant}=value`;
  // Compose takes a name in capitals by itself for a variable to pass on.
  const goesOn = !name && settings.includes(previous) && !/^[A-Z][A-Z\d_]*\s*$/.test(entry);
  return goesOn ? `this is not NAME=value; if it goes on from ${previous}, put that value on one line` : undefined;
}
