/**
 * Matches `items` against `pattern`, where a star stands for any run of items.
 * Only the last star is ever retried, so the cost is at most the product of the lengths.
 */
function matchSequence<T>(
  pattern: ArrayLike<T>,
  items: ArrayLike<T>,
  star: T,
  same: (expected: T, item: T) => boolean,
): boolean {
  let at = 0;
  let index = 0;
  let retry: { at: number; index: number } | undefined;
  for (let item = items[index]; item !== undefined; item = items[index]) {
    const expected = pattern[at];
    if (expected === star) retry = { at: ++at, index };
    else if (expected !== undefined && same(expected, item)) [at, index] = [at + 1, index + 1];
    else if (retry) [at, index] = [retry.at, ++retry.index];
    else return false;
  }
  while (pattern[at] === star) at++;
  return at === pattern.length;
}

/** `*` stands for any run of characters. */
export function matchesGlob(glob: string, text: string): boolean {
  return matchSequence(glob, text, '*', (expected, char) => expected === char);
}

/**
 * Finds the items whose glob matches any of some texts, in their order, without trying them all. Each is filed under
 * the plain text that its glob starts or ends with, whichever is longer.
 */
export function indexByGlob<T>(items: readonly T[], globOf: (item: T) => string): (texts: string[]) => T[] {
  type Entry = { item: T; glob: string; place: number };
  const [byStart, byEnd] = [new Map<string, Entry[]>(), new Map<string, Entry[]>()];
  for (const [place, item] of items.entries()) {
    const entry = { item, glob: globOf(item), place };
    const parts = entry.glob.split('*');
    const [start = '', end = ''] = [parts[0], parts.at(-1)];
    // Every tag starts alike, which would tell none of them apart.
    const [filed, key] =
      parts.length > 1 && end.length > start.replace(/^tag:/, '').length ? [byEnd, end] : [byStart, start];
    if (!filed.get(key)?.push(entry)) filed.set(key, [entry]);
  }
  const lengthsIn = (filed: Map<string, Entry[]>): Set<number> => new Set([...filed.keys()].map((key) => key.length));
  const [starts, ends] = [lengthsIn(byStart), lengthsIn(byEnd)];

  return (texts) => {
    const found = new Set<Entry>();
    function tryOn(text: string, entries: Entry[] | undefined): void {
      if (entries) for (const entry of entries) if (matchesGlob(entry.glob, text)) found.add(entry);
    }
    for (const text of texts) {
      for (const length of starts) tryOn(text, byStart.get(text.slice(0, length)));
      for (const length of ends) tryOn(text, byEnd.get(text.slice(-length)));
    }
    return [...found].sort((a, b) => a.place - b.place).map(({ item }) => item);
  };
}

/** `**` stands for any number of segments, and `*` for one that is not empty, or part of one. */
export function matchesSegments(glob: readonly string[], segments: readonly string[]): boolean {
  return matchSequence(glob, segments, '**', (expected, segment) =>
    segment === '' ? expected === '' : matchesGlob(expected, segment),
  );
}

/** As in ssh_config, where `?` also stands for any one character. */
export function matchesHostPattern(pattern: string, text: string): boolean {
  return matchSequence(pattern, text, '*', (expected, char) => expected === char || expected === '?');
}
