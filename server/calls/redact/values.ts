import type { Span } from '../../core/secrets.js';

/** Reads the value that starts at an offset. It stops short of a substitution or a next command, which must stay on record. */
export type ValueReader = (at: number) => Span | undefined;

const BARE = /(?![<>])(?:[^\s"'&;|`$\\]|\$(?!\()|\\[^"\n]){1,4000}/y;
const IN_QUOTES: Record<string, RegExp> = {
  "'": /[^'\n]{1,1000}(?='|$)/y,
  '"': /(?:[^"\n\\`$]|\$(?!\()|\\.){1,1000}(?="|$)/y,
  '\\"': /(?:[^"\n\\`$]|\$(?!\()|\\[^"]){1,1000}(?=\\"|$)/y,
};
/** A variable, a placeholder, a path and a yes or no say where a secret is, or whether there is one. */
const NO_SECRET =
  /^(?:\$(?:[A-Z_][A-Z\d_]*|\{\w+\}|env:\w+)|%\w+%|\{\{.*|true|false|yes|no|null|none|(?:~|\.{1,2})\/.*|@?(?:\/[a-z][a-z\d_.-]*){2,})$/;

export function valuesIn(text: string): ValueReader {
  let quotes: string[] | undefined;
  return (at) => {
    const quote = /^(?:\\?"|')/.exec(text.slice(at, at + 2))?.[0] ?? '';
    const pattern = IN_QUOTES[quote] ?? BARE;
    pattern.lastIndex = at + quote.length;
    const value = pattern.exec(text)?.[0];
    if (value === undefined || NO_SECRET.test(value)) return undefined;
    if (quote && /^[ ;|&]|[;|&].* | .*[;|&]/.test(value)) {
      // In `grep "token=" a; b "c"` the two quotes are no pair, and what lies between them runs.
      quotes ??= openQuotes(text);
      const outer = quotes[at];
      if (outer && (outer === quote || value.includes(outer))) return undefined;
    }
    return [at + quote.length, pattern.lastIndex];
  };
}

/** For each offset, the quote that a shell has open on reaching it. */
function openQuotes(text: string): string[] {
  const quotes: string[] = [];
  let open = '';
  for (let at = 0; at < text.length; at++) {
    quotes[at] = open;
    const char = text.charAt(at);
    if (char === '\\' && open !== "'") quotes[++at] = open;
    else if (char === open) open = '';
    else if (!open && (char === '"' || char === "'")) open = char;
  }
  return quotes;
}
