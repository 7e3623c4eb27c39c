import { forEachChild, type SyntaxNode, type WordPart } from 'unbash';
import { names } from './command.js';

/** Bash runs the substitutions in these when it traces a command or starts a script. */
const CODE_VARIABLE = /^(PS4|BASH_ENV|BASH_FUNC_[^=]*)\+?=.*(\$[({]|`|\(\))/s;
/** In these, bash may expand what stands between single quotes. */
const UNQUOTING = names('ArithmeticExpansion ArithmeticCommand ArithmeticFor ParameterExpansion');

/** Whether a node holds a substitution that is quoted, and that bash may run all the same. */
export function quotesCode(node: SyntaxNode): boolean {
  if (node.type === 'Word') {
    const text = textOf(node.parts) ?? node.value;
    return hasCodeInSubscript(text) || CODE_VARIABLE.test(text);
  }
  if (node.type !== 'Assignment') return UNQUOTING.has(node.type) && hasQuotedSubstitution(node);
  if (/\]\+?=/.test(node.text) && hasQuotedSubstitution(node)) return true;
  return node.value.type === 'Word' && CODE_VARIABLE.test(`${node.name}=${textOf(node.value.parts)}`);
}

/** A word without its expansions, which are judged where they stand. */
function textOf(parts: readonly WordPart[] | undefined): string | undefined {
  const partText = (part: WordPart): string | undefined => {
    if (part.type === 'Literal' || part.type === 'SingleQuoted' || part.type === 'AnsiCQuoted') return part.value;
    return part.type === 'DoubleQuoted' || part.type === 'LocaleString' ? textOf(part.parts) : '_';
  };
  return parts?.map(partText).join('');
}

/** Bash runs the substitution in a quoted `a[$(…)]` wherever that text is later taken for a number or a name. */
function hasCodeInSubscript(text: string): boolean {
  let depth = 0;
  for (const [mark] of text.matchAll(/\w?\[|\]|\$\(|`/g)) {
    if (mark.endsWith('[')) depth += depth > 0 || mark.length > 1 ? 1 : 0;
    else if (mark === ']') depth = Math.max(0, depth - 1);
    else if (depth > 0) return true;
  }
  return false;
}

/** It stops at scripts and inner expansions, which are asked in their turn. */
function hasQuotedSubstitution(root: SyntaxNode): boolean {
  const nodes = [root];
  for (const node of nodes) {
    if ((node.type === 'SingleQuoted' || node.type === 'AnsiCQuoted') && /\$\(|`/.test(node.value)) return true;
    forEachChild(node, (child) => {
      if (child.type !== 'Script' && child.type !== 'CompoundList' && !UNQUOTING.has(child.type)) nodes.push(child);
    });
  }
  return false;
}
