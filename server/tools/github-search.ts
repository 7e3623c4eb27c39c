import { z } from 'zod';
import { parseDate } from '../core/formats/dates.js';
import { choice, omissible } from '../core/input.js';
import { SEARCH_STATES, SEARCH_TYPES } from '../core/ports/github.js';
import type { Plan, Ports } from '../core/ports/index.js';
import type { Annotations, Result } from '../core/tool.js';
import { lineAs, parseAuthor, parseOrg, parseRepo } from './support/github-input.js';

export const name = 'github_search';

export const description =
  'Search GitHub pull requests, issues or commits (default branch only), newest first. Needs at least one filter. ' +
  'Dates are YYYY-MM-DD, inclusive. Shows the first 1,000 hits at most.';

/** GitHub's own lists take "all", which is no filter. */
function unlessAll(state: unknown): unknown {
  return typeof state === 'string' && /^(all|any)$/i.test(state.trim()) ? undefined : state;
}

export const schema = z.object({
  type: choice(SEARCH_TYPES),
  repo: omissible(lineAs(parseRepo)).describe('owner/name'),
  org: omissible(lineAs(parseOrg)),
  author: omissible(lineAs(parseAuthor)).describe('Login, or @me'),
  state: z.preprocess(unlessAll, choice(SEARCH_STATES).optional()),
  query: omissible(z.string().trim().max(256)).describe('Words or "phrases"; no qualifiers'),
  created_after: omissible(lineAs(parseDate)),
  created_before: omissible(lineAs(parseDate)),
  per_page: z.int().min(1).max(100).default(25),
  page: z.int().min(1).max(1_000).default(1),
});
type Args = z.infer<typeof schema>;

export const annotations: Annotations = {
  title: 'Search GitHub',
  readOnlyHint: true,
  destructiveHint: false,
  idempotentHint: true,
  openWorldHint: true,
};

export const needs = ['github'] as const;

export function plan(search: Args): Plan {
  return { github: { search } };
}

export async function handler(search: Args, { github }: Pick<Ports, 'github'>): Promise<Result> {
  const { items, ...counts } = await github.search(search);
  return {
    success: true,
    ...counts,
    items: items.map(({ repo, author, ...item }) => ({
      ...item,
      ...(!search.repo && { repo }),
      ...(!search.author && { author }),
    })),
  };
}
