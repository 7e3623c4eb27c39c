import { createHash, randomBytes } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import type { components } from '@octokit/openapi-types';
import { sendJson, startUpstream } from './loopback.ts';

type Schemas = components['schemas'];
type Issue = Partial<Schemas['issue-search-result-item']>;
type Commit = Pick<Schemas['commit-search-result-item'], 'sha' | 'html_url' | 'commit' | 'author'> & {
  repository: Pick<Schemas['minimal-repository'], 'full_name'>;
};
type Changes = Record<string, { content?: string; filename?: string } | null>;
interface Stored {
  id: string;
  token: string;
  description: string | null;
  public: boolean;
  files: Record<string, string>;
}

export const TOKEN = 'ghp_standIn0wnerT0ken4fQ9zX2mB7vL0sW8';
export const OTHER_TOKEN = 'ghp_standInMemberT0ken9dR3pY6tN1cH5jK2';
const MEGABYTE = 1024 * 1024;
/** Every change falls in one second, as quick ones do on GitHub. */
const NOW = '2026-03-05T10:00:00Z';

const sha = (text: string): string => createHash('sha1').update(text).digest('hex');

export function issue(number: number, fields: Issue = {}): Issue {
  const links = {
    html_url: `https://github.example/o/r/pull/${number}`,
    repository_url: 'https://x.example/repos/o/r',
  };
  return { number, title: `Change ${number}`, state: 'open', user: null, created_at: NOW, ...links, ...fields };
}

export function commit(message: string): Commit {
  const url = `https://github.example/o/r/commit/${sha(message)}`;
  const author = { name: 'Unlinked Name', email: 'unlinked@example.com', date: '2026-03-05T10:00:00.000+01:00' };
  return {
    sha: sha(message),
    html_url: url,
    author: null,
    repository: { full_name: 'o/r' },
    commit: { author, committer: null, comment_count: 0, message, tree: { sha: sha(''), url }, url },
  };
}

/** GitHub's search and gists, under `prefix`, with large files on a second server. `env` points Reacher at it. */
export async function startGithub(prefix = '') {
  const state = {
    gists: new Map<string, Stored>(),
    hits: [] as (Issue | Commit)[],
    incomplete: false,
    searchesLeft: 30,
    /** Makes the raw host send only this many bytes of a file. */
    rawBytes: undefined as number | undefined,
    /** Sees each request first, and returns true once it has answered. */
    intercept: undefined as ((method: string, response: ServerResponse) => boolean) | undefined,
  };

  function add(files: Stored['files'], fields: Partial<Stored> = {}): Stored {
    const gist = { id: randomBytes(16).toString('hex'), token: TOKEN, description: null, public: false, files };
    state.gists.set(gist.id, Object.assign(gist, fields));
    return gist;
  }

  const raw = await startUpstream(({ url }, response) => {
    const [, id = '', , name = ''] = url.split('/').map(decodeURIComponent);
    response.end(Buffer.from(state.gists.get(id)?.files[name] ?? '').subarray(0, state.rawBytes));
  });

  function show({ token: _, files, ...gist }: Stored, withContent: boolean): Schemas['gist-simple'] {
    const shown: Schemas['gist-simple']['files'] = {};
    for (const [filename, text] of Object.entries(files)) {
      const bytes = Buffer.from(text);
      const raw_url = `${raw.origin}/${gist.id}/${sha(text)}/${encodeURIComponent(filename)}`;
      const encoding = text.includes('\0') ? 'base64' : 'utf-8';
      const content = { truncated: bytes.length > MEGABYTE, encoding, content: bytes.toString(encoding, 0, MEGABYTE) };
      shown[filename] = { filename, raw_url, size: bytes.length, ...(withContent && content) };
    }
    return { ...gist, files: shown, created_at: NOW, updated_at: NOW, truncated: false };
  }

  function change(gist: Stored, { description, files = {} }: { description?: string; files?: Changes }): Stored {
    gist.description = description ?? gist.description;
    for (const [name, file] of Object.entries(files)) {
      const content = file?.content ?? (file?.filename && gist.files[name]);
      delete gist.files[name];
      if (content?.trim()) gist.files[file?.filename ?? name] = content;
    }
    return gist;
  }

  function pageOf<T>(all: T[], url: URL): { items: T[]; start: number; headers: Record<string, string> } {
    const size = Math.min(100, Number(url.searchParams.get('per_page') ?? 30));
    const page = Number(url.searchParams.get('page') ?? 1);
    url.searchParams.set('page', String(page + 1));
    const start = (page - 1) * size;
    const headers: Record<string, string> = start + size < all.length ? { link: `<${url}>; rel="next"` } : {};
    return { items: all.slice(start, start + size), start, headers };
  }

  function search(url: URL, response: ServerResponse): void {
    if (state.searchesLeft-- <= 0) {
      const limits = { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': String(Math.floor(Date.now() / 1000) + 600) };
      sendJson(response, { message: 'API rate limit exceeded' }, 403, limits);
      return;
    }
    if (url.pathname.endsWith('/commits') && /^(repo|org):\S+$/.test(url.searchParams.get('q') ?? '')) {
      sendJson(response, { message: 'Search text is required when searching commits.' }, 422);
      return;
    }
    const { items, start, headers } = pageOf(state.hits, url);
    if (start >= 1_000) sendJson(response, { message: 'Only the first 1000 search results are available' }, 422);
    else
      sendJson(response, { total_count: state.hits.length, incomplete_results: state.incomplete, items }, 200, headers);
  }

  const api = await startUpstream(({ method, url: target, headers, body }, response) => {
    if (state.intercept?.(method, response)) return;
    const url = new URL(target, `http://${headers.host}`);
    const path = url.pathname.startsWith(prefix) ? url.pathname.slice(prefix.length) : '';
    const token = headers.authorization?.replace('Bearer ', '');
    if (!headers['user-agent']) return sendJson(response, { message: 'A User-Agent header is required' }, 403);
    if (token && ![TOKEN, OTHER_TOKEN].includes(token)) return sendJson(response, { message: 'Bad credentials' }, 401);
    if (/^\/search\/(issues|commits)$/.test(path)) return search(url, response);

    if (path === '/gists' && method === 'GET') {
      const mine = [...state.gists.values()].filter((gist) => (token ? gist.token === token : gist.public));
      const page = pageOf(mine.reverse(), url);
      const listed = page.items.map((gist) => show(gist, false));
      const etag = `W/"${sha(JSON.stringify(listed))}"`;
      if (headers['if-none-match'] === etag) return void response.writeHead(304, { etag }).end();
      return sendJson(response, listed, 200, { ...page.headers, etag });
    }
    const sent = body.length > 0 ? JSON.parse(body.toString()) : {};
    if (path === '/gists' && method === 'POST' && token) {
      return sendJson(response, show(change(add({}, { token, public: sent.public }), sent), true), 201);
    }
    const gist = state.gists.get(path.replace('/gists/', ''));
    if (!gist || (method !== 'GET' && gist.token !== token)) return sendJson(response, { message: 'Not Found' }, 404);
    if (method !== 'DELETE') return sendJson(response, show(method === 'PATCH' ? change(gist, sent) : gist, true));
    state.gists.delete(gist.id);
    response.writeHead(204).end();
  });

  return Object.assign(state, {
    add,
    raw,
    url: api.origin + prefix,
    /** The name of the connection that `env` defines. */
    connection: `127.0.0.1:${api.port}`,
    requests: api.requests,
    writes: () => api.requests.filter(({ method }) => method !== 'GET'),
    env: { GITHUB_API_URL: api.origin + prefix, GITHUB_TOKEN: TOKEN },
    reset(): void {
      state.gists.clear();
      Object.assign(state, {
        hits: [],
        incomplete: false,
        searchesLeft: 30,
        rawBytes: undefined,
        intercept: undefined,
      });
      api.requests.length = 0;
      raw.requests.length = 0;
    },
    stop: () => Promise.all([api.stop(), raw.stop()]),
  });
}
