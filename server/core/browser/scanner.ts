import { ReacherError } from '../errors.js';

/** Reads commands word by word. Nothing is expanded, and a quote counts only at the start of a word. */
export interface Scanner {
  /** Moves past separators, and says whether another command follows. */
  nextCommand(): boolean;
  /** The next word of this command as it was typed, quotes included. */
  peek(): string | undefined;
  word(): string;
  /** One quoted string if that ends the command or a flag follows it, and otherwise the line's rest as it was typed. */
  rest(kind: 'text' | 'script'): string;
}

const SEPARATORS = /(?:\s|&&(?=\s|$))*/y;
const SPACE = /[^\S\n]*/y;
const END = /[^\S\n]*(?:\n|&&(?=\s|$)|$)/y;
const FLAG_FOLLOWS = /[^\S\n]+--[a-z]/y;
const QUOTED = /"(?:[^"\\]|\\.)*"|'[^']*'|“[^”]*”|‘[^’]*’/sy;
// A space between brackets belongs to a selector such as a[title="Sign in"].
const BARE = /--[a-z-]+=|(?:\[[^\]\n]{0,200}\]|\S)+/y;
const REST = { text: /[^\n]*?(?=\s&&\s|\n|$)/y, script: /[^\n]*/y };

export function scan(text: string): Scanner {
  let at = 0;

  function match(pattern: RegExp, from = at): string | undefined {
    const sticky = new RegExp(pattern);
    sticky.lastIndex = from;
    return sticky.exec(text)?.[0];
  }

  function take(found = ''): string {
    at += found.length;
    return found;
  }

  function quoted(): string | undefined {
    if (!/["'“‘]/.test(text.charAt(at))) return undefined;
    const found = match(QUOTED);
    if (found === undefined) throw new ReacherError('invalid_input', `A ${text.charAt(at)} quote is never closed`);
    return found;
  }

  function peek(): string | undefined {
    take(match(SPACE));
    return match(END) === undefined ? (quoted() ?? match(BARE)) : undefined;
  }

  return {
    nextCommand() {
      take(match(SEPARATORS));
      return at < text.length;
    },
    peek,
    word() {
      const found = peek();
      return quoted() ? unquote(take(found)) : take(found);
    },
    rest(kind) {
      take(match(SPACE));
      const found = quoted();
      const after = at + (found?.length ?? 0);
      const isWhole = found !== undefined && (match(END, after) ?? match(FLAG_FOLLOWS, after)) !== undefined;
      return isWhole ? unquote(take(found)) : take(match(REST[kind])).trimEnd();
    },
  };
}

/** Between double quotes a backslash escapes what it does in a shell, and is otherwise itself. */
function unquote(word: string): string {
  const inner = word.slice(1, -1);
  return word.startsWith('"') ? inner.replace(/\\(["\\$`])/g, '$1') : inner;
}
