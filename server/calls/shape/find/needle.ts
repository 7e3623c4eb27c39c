/** What `find` looks for: plain text in any case, with `|` between alternatives. */
export interface Needle {
  alternatives: string[];
  /** Takes text that has been through `fold`. */
  isIn(folded: string): boolean;
}

/** Upper case, because lower case depends on a letter's place in its word. */
export function fold(text: string): string {
  return text.normalize().toUpperCase();
}

/** Those who know grep write `\|`. Spaces round a bar are taken for layout. */
export function alternativesOf(find: string): string[] {
  const pieces = find.split(/\\?\|/);
  return (pieces.length > 1 ? pieces.map((piece) => piece.trim()) : pieces).filter(Boolean);
}

/** V8 searches for plain text by Boyer-Moore, so no input makes this slow, as one could a pattern. */
export function needleOf(texts: string[]): Needle {
  const alternatives = [...new Set(texts.map(fold))];
  return { alternatives, isIn: (folded) => alternatives.some((one) => folded.includes(one)) };
}
