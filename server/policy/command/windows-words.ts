import { ANY, WILD, type Word } from './command.js';
import { foldWindowsPath } from './paths.js';

export type Dialect = 'cmd' | 'powershell';

export interface Token {
  kind: 'separator' | 'redirect' | 'word';
  raw: string;
}

/** Groups: a redirection, a separator, a word. A comment or a here-string is one word, whatever quotes it holds. */
const TOKENS: Record<Dialect, RegExp> = {
  cmd: /(\d?>&\d|\d?>>?|<)|(&&|\|\||[&|()\r\n])|((?:\^[\s\S]?|"[^"\r\n]*"?|[^\s&|()<>"^])+)/g,
  powershell:
    /([\d*]?>&\d|[\d*]?>>?|<(?!#))|(&&|\|\||[&|;(){}\r\n])|(<#[\s\S]*?(?:#>|$)|#[^\r\n]*|@'\r?\n[\s\S]*?(?:\n'@|$)|@"\r?\n[\s\S]*?(?:\n"@|$)|(?:`[\s\S]?|'[^']*'?|"(?:`[\s\S]?|[^"`])*"?|[^\s&|;(){}<>'"`])+)/g,
};

const VARIABLES: Record<Dialect, RegExp> = {
  cmd: /%[^%\s]+%|![^!\s]+!|%%?~?[a-z]+(?![\w%])/gi,
  powershell: /\$(?!(?:true|false|null)\b)(?:[\w:?]+|\{[^{}]*\}?|\(|$)|^@\w*$/gi,
};

export function tokenize(line: string, dialect: Dialect): Token[] {
  // PowerShell takes typographic quotes and dashes for the plain ones.
  const text =
    dialect === 'cmd'
      ? line.replace(/\^\r?\n/g, '')
      : line
          .replace(/[‘-‛]/g, "'")
          .replace(/[“-„]/g, '"')
          .replace(/[–-―]/g, '-')
          .replace(/`\r?\n/g, ' ');
  return [...text.matchAll(TOKENS[dialect])].map(([raw, redirect, separator]) => ({
    kind: redirect ? 'redirect' : separator ? 'separator' : 'word',
    raw,
  }));
}

export function wordOf(raw: string, dialect: Dialect, windows: boolean): Word {
  const text = raw.replace(dialect === 'cmd' ? /["^]/g : /['"`]/g, '');
  const verbatim = dialect === 'powershell' && /^'[^']*'$/.test(raw);
  const expanded = (verbatim ? text : text.replace(VARIABLES[dialect], ANY)).replace(/(?<!^\/)\?|\*/g, WILD);
  const shape = windows ? foldWindowsPath(expanded) : expanded.replaceAll('\\', '/');
  return { text, shape, splits: shape.includes(ANY) && !raw.startsWith('"') };
}

/** The words inside a word, since a quoted string may be a command line and `a,b` is a list. */
export function piecesOf({ text }: Word, dialect: Dialect, windows: boolean): Word[] {
  return text
    .replace(/['"`^]/g, '')
    .split(/[\s&|;(){}<>,=]+/)
    .filter(Boolean)
    .map((piece) => ({ ...wordOf(piece, dialect, windows), splits: false }));
}

const COMPARISON = String.raw`\$_(\.\w+)+ -(eq|ne|[gl][te]|(not)?(like|match)) ('[^']*'|"[\w *.-]*"|\d[\w.]*|\$(true|false|null))`;
const FILTER = new RegExp(`^${COMPARISON}( -(and|or) ${COMPARISON})*$`, 'i');

/** `Where-Object { $_.Status -eq 'Running' }` only compares, so it is read as `Where-Object Status -eq 'Running'`. */
export function withoutFilterBlocks(tokens: readonly Token[]): Token[] {
  const kept: Token[] = [];
  let opened = -1;
  for (const token of tokens) {
    if (token.raw === '}' && opened > 0 && isFilter(kept.slice(opened + 1))) {
      const [, ...words] = kept.splice(opened);
      kept.push(...words.map(({ kind, raw }) => ({ kind, raw: raw.replace(/^\$(_\.)?/, '') })));
    } else kept.push(token);
    if (token.kind === 'word') continue;
    const filters = /^(where-object|where|\?)$/i.test(kept.at(-2)?.raw ?? '') && kept.at(-3)?.raw === '|';
    opened = token.raw === '{' && filters ? kept.length - 1 : -1;
  }
  return kept;
}

function isFilter(tokens: readonly Token[]): boolean {
  return FILTER.test(tokens.map(({ raw }) => raw).join(' '));
}
