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
  const filed = new Map<string, { item: T; place: number }[]>();
  const [starts, ends] = [new Set<number>(), new Set<number>()];
  for (const [place, item] of items.entries()) {
    const parts = globOf(item).split('*');
    const [start = '', end = ''] = [parts[0], parts.at(-1)];
    // Every tag starts alike, which would tell none of them apart.
    const byStart = start.replace(/^tag:/, '').length >= end.length || parts.length === 1;
    const key = byStart ? `^${start}` : `$${end}`;
    (byStart ? starts : ends).add(key.length - 1);
    if (!filed.get(key)?.push({ item, place })) filed.set(key, [{ item, place }]);
  }

  function matching(text: string): { item: T; place: number }[] {
    const keys = [
      ...[...starts].map((length) => `^${text.slice(0, length)}`),
      ...[...ends].map((length) => `$${text.slice(-length)}`),
    ];
    return keys.flatMap((key) => filed.get(key) ?? []).filter(({ item }) => matchesGlob(globOf(item), text));
  }
  return (texts) => [...new Set(texts.flatMap(matching))].sort((a, b) => a.place - b.place).map(({ item }) => item);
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
