import type { SyntaxNode } from 'unbash';
import type { LineNotes } from './command.js';
import { quotesCode } from './quoted-code.js';

/** Whether syntax can set a variable or run code without naming a program; `opaque` if that code is out of sight. */
export function actsByItself(node: SyntaxNode): boolean | 'opaque' {
  if (quotesCode(node)) return 'opaque';
  switch (node.type) {
    case 'Script':
      return node.errors?.length ? 'opaque' : false;
    case 'CommandExpansion':
    case 'ProcessSubstitution':
    case 'ArithmeticCommandExpansion':
      return node.script ? false : 'opaque';
    case 'ParameterExpansion':
      if (node.text.endsWith('@P}') || node.operation?.type === 'Unknown') return 'opaque';
      return Boolean(node.operation || node.index || node.prefix);
    case 'Command': {
      // To dash, `a &> f b` is `a &` and then the command `> f b`.
      const both = node.redirects.find(({ operator }) => operator.startsWith('&'));
      return both !== undefined && node.args.some(({ pos }) => pos > both.pos) && 'opaque';
    }
    case 'AnsiCQuoted':
      // A shell without `$'…'` ends the string at `\'`, and reads the rest as code.
      return node.text.slice(0, -1).includes("\\'") && 'opaque';
    case 'SingleQuoted':
      // To fish, `\'` does not end the string, so what bash takes for the next string is code.
      return node.value.replaceAll('\\\\', '').endsWith('\\') && 'opaque';
    case 'For':
    case 'Select':
      // The variables that steer a shell or a program have capitals, but for zsh's paths and the proxy settings.
      return /[A-Z]|path$|_proxy$/.test(node.name.value);
    case 'ArithmeticExpansion':
    case 'ArithmeticCommand':
    case 'ArithmeticFor':
    case 'TestCommand':
    case 'Function':
    case 'Coproc':
    case 'ExtendedGlob':
    case 'FileDescriptorVariable':
      return true;
    default:
      return false;
  }
}

/** Notes what keeps a line from being a read, whichever of its commands it stands in. */
export function takeNotes(node: SyntaxNode, source: string, line: LineNotes): void {
  if (node.type === 'SimpleExpansion' || node.type === 'ParameterExpansion') {
    line.variables.add(node.text.replace(/^\$\{?|\}$/g, ''));
  }
  // To csh, a backslash in double quotes escapes nothing.
  const escaped = node.type === 'DoubleQuoted' && /\\["`]/.test(node.text.slice(0, -1));
  if (escaped && !line.misquoted && !isRefusedByCsh(source, line)) line.misquoted = node.text;
}

/** csh runs nothing of a line in which a quote is left open, which is what `"a \"b\""` comes to. */
function isRefusedByCsh(source: string, line: LineNotes): boolean {
  if (line.refusedByCsh === source) return true;
  if (/[\n#]/.test(source) || !/["'`]/.test(source.replace(/\\.|"[^"]*"|'[^']*'|`[^`]*`/gs, ''))) return false;
  line.refusedByCsh = source;
  return true;
}
