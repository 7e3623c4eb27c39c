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
