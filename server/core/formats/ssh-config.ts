import { LineType, parse } from 'ssh-config';
import { ReacherError } from '../errors.js';

/** One line of an ssh_config(5) file. */
export interface Directive {
  line: number;
  /** In lower case. */
  keyword: string;
  words: string[];
}

/** The library only splits the lines: its `compute` would run `Match exec` and nslookup. */
export function directivesOf(text: string): Directive[] {
  return text.split(/\r\n?|\n/).flatMap((written, index): Directive[] => {
    const line = index + 1;
    // Text copied from a web page has no-break spaces, and ssh does not take them.
    const source = written.replaceAll('\u00a0', ' ').trim();
    if (!source || source.startsWith('#')) return [];
    const directive = parseLine(source);
    if (directive) return [{ line, ...directive }];
    // The line is not quoted, since a private key may have been given by mistake.
    throw new ReacherError('invalid_input', `line ${line}: expected a keyword and its value, with any quotes closed`);
  });
}

function parseLine(source: string): Omit<Directive, 'line'> | undefined {
  if (!/^[a-z][a-z\d]*[\s=]+[^\s=]/i.test(source)) return undefined;
  try {
    const [parsed] = parse(source);
    if (parsed?.type !== LineType.DIRECTIVE) return undefined;
    const { param, value } = parsed;
    return { keyword: param.toLowerCase(), words: typeof value === 'string' ? [value] : value.map(({ val }) => val) };
  } catch {
    return undefined;
  }
}
