import { ReacherError } from '../../core/errors.js';
import type { Search } from '../../core/ports/github.js';
import type { Endpoint } from './api.js';

export const MAX_HITS = 1_000;

export function searchEndpoint(search: Search): Endpoint {
  const { type, page, per_page } = search;
  if ((page - 1) * per_page >= MAX_HITS) throw invalid('GitHub shows only the first 1,000 hits: narrow the dates');
  const scope = scopeOf(search);
  const filters = [authorOf(search), stateOf(search), datesOf(search), ...wordsOf(search)].filter(Boolean);
  if (!scope && filters.length === 0) {
    throw invalid('Give at least one of repo, org, author, state, query, created_after and created_before');
  }
  // GitHub refuses a commit search that has only a scope, so that gets a filter which every commit passes.
  const kind = { prs: 'is:pr', issues: 'is:issue', commits: filters.length > 0 ? '' : 'author-date:>=1970-01-01' }[
    type
  ];
  const query = new URLSearchParams({
    q: [kind, scope, ...filters].filter(Boolean).join(' '),
    sort: type === 'commits' ? 'author-date' : 'created',
    order: 'desc',
    per_page: String(per_page),
    page: String(page),
  });
  return { method: 'GET', path: `/search/${type === 'commits' ? 'commits' : 'issues'}?${query}` };
}

/** GitHub takes `repo:` and `org:` together as either, so only the narrower one is sent. */
function scopeOf({ repo, org }: Search): string | undefined {
  if (!repo) return org && `org:${org}`;
  const [owner, name] = repo.includes('/') ? repo.split('/') : [org, repo];
  if (!owner) throw invalid('repo: expected owner/name, or the name with org');
  if (org && org.toLowerCase() !== owner.toLowerCase()) throw invalid(`repo: ${repo} is not in the org ${org}`);
  return `repo:${owner}/${name}`;
}

function authorOf({ type, author }: Search): string | undefined {
  if (!author?.includes('@', 1)) return author && `author:${author}`;
  if (type !== 'commits') throw invalid('author: only commits are found by email address; give the login');
  return `author-email:${author}`;
}

function stateOf({ type, state }: Search): string | undefined {
  if (state && type === 'commits') throw invalid('state: commits have none');
  if (state === 'merged' && type === 'issues') throw invalid('state: issues are open or closed, never merged');
  return state && `is:${state}`;
}

function datesOf({ type, created_after: from, created_before: to }: Search): string | undefined {
  const field = type === 'commits' ? 'author-date' : 'created';
  if (!from) return to && `${field}:<=${to}`;
  if (!to) return `${field}:>=${from}`;
  const [start, end] = [withTime(from, '00:00:00'), withTime(to, '23:59:59')];
  if (start > end) throw invalid(`created_after (${from}) is later than created_before (${to})`);
  return from.length === to.length ? `${field}:${from}..${to}` : `${field}:${start}..${end}`;
}

function withTime(date: string, time: string): string {
  return date.includes('T') ? date : `${date}T${time}Z`;
}

/** Whatever is not a plain word is quoted, so that it is searched for and never read as a qualifier or operator. */
function wordsOf({ query = '' }: Search): string[] {
  const pieces = query.replace(/[“”„＂]/g, '"').match(/"[^"]*"|[^\s"]+/g) ?? [];
  return pieces
    .map((piece) => piece.replace(/["\\\s\p{Cc}]+/gu, ' ').trim())
    .filter(Boolean)
    .map((term) => (/^(?!(?:and|or|not)$)[\p{L}\p{N}]+$/iu.test(term) ? term : `"${term}"`));
}

function invalid(why: string): ReacherError {
  return new ReacherError('invalid_input', why);
}
