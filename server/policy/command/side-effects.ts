import type { SyntaxNode, WordPart } from 'unbash';

/** Bash runs the substitutions in these when it traces a command or starts a script. */
const CODE_VARIABLE = /^(PS4|BASH_ENV|BASH_FUNC_[^=]*)\+?=.*(\$[({]|`|\(\))/s;

/** Whether syntax can set a variable or run code without naming a program; `opaque` if that code is out of sight. */
export function actsByItself(node: SyntaxNode): boolean | 'opaque' {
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
    case 'Word':
      return holdsCode(quotedText(node.parts) ?? node.value) && 'opaque';
    case 'Assignment':
      return (
        node.value.type === 'Word' && CODE_VARIABLE.test(`${node.name}=${quotedText(node.value.parts)}`) && 'opaque'
      );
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

/** A word without its expansions, which are judged where they stand. */
function quotedText(parts: readonly WordPart[] | undefined): string | undefined {
  return parts?.map((part) => (isText(part) ? part.value : 'parts' in part ? quotedText(part.parts) : '_')).join('');
}

function isText(part: WordPart): part is Extract<WordPart, { type: 'Literal' | 'SingleQuoted' | 'AnsiCQuoted' }> {
  return part.type === 'Literal' || part.type === 'SingleQuoted' || part.type === 'AnsiCQuoted';
}

/** Bash runs the substitution in a quoted `a[$(…)]` wherever that text is later taken for a number or a name. */
function holdsCode(text: string): boolean {
  let depth = 0;
  for (const [mark] of text.matchAll(/\w?\[|\]|\$\(|`/g)) {
    if (mark.endsWith('[')) depth += depth > 0 || mark.length > 1 ? 1 : 0;
    else if (mark === ']') depth = Math.max(0, depth - 1);
    else if (depth > 0) return true;
  }
  return CODE_VARIABLE.test(text);
}
