import type { Arguments } from '../../core/tool.js';

/** Only the length of each argument that `shown` does not name, since a misspelt name can hold anything. */
export function lengthsExcept(shown: readonly string[], input: Arguments): Arguments {
  const isShown = (name: string): boolean =>
    [...shown, 'max_chars', 'cursor', 'find', 'context', 'tail'].includes(name.trim().toLowerCase());
  const lengthOf = (value: unknown): string => `(${typeof value === 'string' ? value.length : 'some'} characters)`;
  return Object.fromEntries(
    Object.entries(input).map(([name, value]) => [name, isShown(name) ? value : lengthOf(value)]),
  );
}
