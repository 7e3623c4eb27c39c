import { expect } from 'vitest';
import { parsePath } from '../../../server/core/formats/pick-path.ts';

/** What stands between the head and the tail of a stream. */
export const MARKER = /\n\[… \d+ characters: read them with cursor …\]\n/;

/** A page without the fields that paging adds. */
export function content({ truncated, cursor, continues, remaining, outline, hint, ...fields }) {
  return hint && !hint.startsWith('Rather than page') ? { ...fields, hint } : fields;
}

/** Joins pages as docs/results.md says: the value at `continues` goes on, and everything else is new. */
export function joinPages(pages) {
  return pages.reduce(
    (whole, page) => merge(whole, content(page), page.continues ? parsePath(page.continues) : []),
    {},
  );
}

function merge(before, after, [step, ...deeper]) {
  if (typeof before === 'string') return before + after;
  if (Array.isArray(before)) {
    if (step === undefined) return [...before, ...after];
    expect(step).toBe(before.length - 1);
    return [...before.slice(0, -1), merge(before.at(-1), after[0], deeper), ...after.slice(1)];
  }
  return { ...before, ...after, ...(step !== undefined && { [step]: merge(before[step], after[step], deeper) }) };
}

/** Calls `read` with each cursor in turn. */
export async function readAll(read) {
  const pages = [await read(undefined)];
  while (pages.at(-1).cursor) {
    expect(pages.length).toBeLessThan(2_000);
    pages.push(await read(pages.at(-1).cursor));
  }
  return pages;
}

/** A pull request of about 21 KB, in the shape that GitHub lists them. */
export function pullRequest(number) {
  const links = (base, count) =>
    Object.fromEntries(Array.from({ length: count }, (_, i) => [`link_${i}_url`, `${base}/resource-${i}{/number}`]));
  const user = { login: `user-${number}`, id: number, ...links('https://api.github.example/users/someone', 14) };
  const repo = { name: 'widgets', owner: user, ...links('https://api.github.example/repos/example/widgets', 75) };
  return {
    number,
    title: `Change number ${number}`,
    state: 'open',
    user,
    body: 'A line of the description.\n'.repeat(100),
    labels: [{ name: 'bug' }, { name: 'ready' }],
    ...links('https://api.github.example/repos/example/widgets/pulls', 10),
    head: { ref: `branch-${number}`, user, repo },
    base: { ref: 'main', user, repo },
  };
}
