import { z } from 'zod';
import type { Hit, Hits, Search } from '../../core/ports/github.js';
import type { Api } from './api.js';
import { readReply } from './replies.js';
import { MAX_HITS, searchEndpoint } from './search-query.js';

const user = z.object({ login: z.string().optional() }).nullish();

const issue = z
  .object({
    number: z.number(),
    title: z.string(),
    html_url: z.string(),
    repository_url: z.string(),
    state: z.string(),
    draft: z.boolean().nullish(),
    pull_request: z.object({ merged_at: z.string().nullish() }).nullish(),
    created_at: z.string(),
    user,
  })
  .transform(
    (it): Hit => ({
      number: it.number,
      title: it.title,
      url: it.html_url,
      state: it.state,
      draft: Boolean(it.draft),
      merged: Boolean(it.pull_request?.merged_at),
      created_at: it.created_at.slice(0, 10),
      repo: it.repository_url.split('/').slice(-2).join('/'),
      author: it.user?.login ?? null,
    }),
  );

const commit = z
  .object({
    sha: z.string(),
    html_url: z.string(),
    commit: z.object({ message: z.string(), author: z.object({ name: z.string().nullish(), date: z.string() }) }),
    repository: z.object({ full_name: z.string() }),
    author: user,
  })
  .transform(
    (it): Hit => ({
      sha: it.sha.slice(0, 7),
      message: it.commit.message.replace(/[\r\n].*/s, ''),
      date: it.commit.author.date.slice(0, 10),
      url: it.html_url,
      repo: it.repository.full_name,
      author: it.author?.login ?? it.commit.author.name ?? null,
    }),
  );

const page = z.object({ total_count: z.number(), incomplete_results: z.boolean() });
const issues = page.extend({ items: z.array(issue) });
const commits = page.extend({ items: z.array(commit) });

export async function searchGithub(api: Api, search: Search): Promise<Hits> {
  const reply = await api.send(searchEndpoint(search));
  const found = search.type === 'commits' ? readReply(commits, reply) : readReply(issues, reply);
  const note = noteOn(search, found.total_count);
  return {
    total: found.total_count,
    incomplete: found.incomplete_results,
    ...(note && { note }),
    items: found.items,
  };
}

function noteOn({ query = '' }: Search, total: number): string | undefined {
  if (total > MAX_HITS) return 'GitHub shows only the first 1000 hits: narrow the dates for more.';
  if (!/(?:^|\s)(?:-?[a-z-]+:[^\s/:]|(?:OR|NOT)\s)/.test(query)) return undefined;
  return "query was searched for as text. For GitHub's qualifiers and operators, use fetch_external.";
}
