import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { readAll } from '../../calls/shape/support.ts';
import { commit, issue, startGithub, TOKEN } from '../../support/github.ts';
import { sendJson } from '../../support/loopback.ts';
import { OWNER, startReacher } from '../../support/reacher.ts';

let reacher, github, owner;
const search = (args) => owner.call('github_search', { type: 'prs', ...args });
const sent = () => Object.fromEntries(new URL(github.requests.at(-1).url, github.url).searchParams);

beforeAll(async () => {
  github = await startGithub('/api/v3');
  reacher = await startReacher({ env: github.env });
  owner = await reacher.member(OWNER);
});
beforeEach(() => github.reset());
afterAll(() => Promise.all([reacher.stop(), github.stop()]));

test('pull requests come newest first, with only what the search left open', async () => {
  github.hits = [issue(7, { state: 'closed', pull_request: { merged_at: '2026-03-06T00:00:00Z' } }), issue(6)];
  const { items, ...rest } = await search({ repo: 'o/r' });
  expect(rest).toEqual({ success: true, total: 2, incomplete: false });
  expect(items[0]).toEqual({
    number: 7,
    title: 'Change 7',
    url: 'https://github.example/o/r/pull/7',
    state: 'closed',
    draft: false,
    merged: true,
    created_at: '2026-03-05',
    author: null,
  });
  expect(sent()).toEqual({ q: 'is:pr repo:o/r', sort: 'created', order: 'desc', per_page: '25', page: '1' });
  expect(github.requests[0].headers.authorization).toBe(`Bearer ${TOKEN}`);
  expect(await reacher.api('GET', '/audit?limit=1')).toMatchObject([{ action: 'github_search', outcome: 'ok' }]);
});

test('a long result is read on by its cursor, without a second search', async () => {
  const numbers = Array.from({ length: 25 }, (_, n) => 25 - n);
  github.hits = numbers.map((number) => issue(number));
  const pages = await readAll((cursor) => search({ repo: 'o/r', max_chars: 1_000, cursor }));
  expect(pages.length).toBeGreaterThan(2);
  expect([pages.flatMap(({ items }) => items.map(({ number }) => number)), github.requests.length]).toEqual([
    numbers,
    1,
  ]);
});

test('a commit is its short sha and first line', async () => {
  const hit = commit('Fix it\r\n\r\nBecause.');
  github.hits = [hit];
  expect((await search({ type: 'commits', author: 'a@example.com', created_after: '2026-03-01' })).items).toEqual([
    { sha: hit.sha.slice(0, 7), message: 'Fix it', date: '2026-03-05', url: hit.html_url, repo: 'o/r' },
  ]);
  expect(sent()).toMatchObject({ q: 'author-email:a@example.com author-date:>=2026-03-01', sort: 'author-date' });
});

test.each([
  [{ type: ' Issues', org: '@acme', state: 'OPEN', repo: '' }, 'is:issue org:acme is:open'],
  [{ query: 404 }, 'is:pr 404'],
  [{ repo: 'o/r', state: 'All' }, 'is:pr repo:o/r'],
  [{ type: 'commits', repo: 'o/r', state: '' }, 'author-date:>=1970-01-01 repo:o/r'],
  [{ type: 'commits', org: 'o', author: 'a' }, 'org:o author:a'],
  [{ repo: 'https://github.com/o/r/pull/3', author: '@dependabot[bot]' }, 'is:pr repo:o/r author:dependabot[bot]'],
  [{ repo: 'r.git', org: 'o', author: '@Me', state: 'merged' }, 'is:pr repo:o/r author:@me is:merged'],
  [{ created_after: 'March 5, 2026', created_before: '2026/3/9' }, 'is:pr created:2026-03-05..2026-03-09'],
  [{ created_before: '2026-03-05T01:00+02:00' }, 'is:pr created:<=2026-03-04T23:00:00Z'],
  [{ query: 'crash OR repo:x/y -is:pr "two words' }, 'is:pr crash "OR" "repo:x/y" "-is:pr" two words'],
  [{ query: '“out of memory” a\\" b&sort=x' }, 'is:pr "out of memory" a "b&sort=x"'],
])('%j searches for %s', async (args, q) => {
  expect(await search(args)).toMatchObject({ success: true });
  expect(sent().q).toBe(q);
});

test.each([
  [{}, /at least one/],
  [{ query: '""' }, /at least one/],
  [{ repo: 'o/r is:private' }, /repo: expected owner\/name/],
  [{ repo: 'r' }, /owner\/name/],
  [{ repo: 'o/r', org: 'other' }, /not in the org/],
  [{ author: 'a org:b' }, /author: expected/],
  [{ created_after: '03/04/2026' }, /day or the month first: write 2026-03-04 or 2026-04-03/],
  [{ created_after: '2026-03-05', created_before: '2026-03-04' }, /later than/],
  [{ type: 'commits', repo: 'o/r', state: 'open' }, /commits have none/],
  [{ repo: 'o/r', per_page: 100, page: 11 }, /first 1,000/],
])('%j is refused without a request', async (args, error) => {
  expect(await search(args)).toMatchObject({ code: 'invalid_input', error: expect.stringMatching(error) });
  expect(github.requests).toEqual([]);
});

test('1,500 hits give the total and the cap, and incomplete results are flagged', async () => {
  github.hits = Array.from({ length: 1_500 }, (_, i) => issue(1_500 - i));
  github.incomplete = true;
  const result = await search({ repo: 'o/r', per_page: '2', page: 500 });
  expect(result).toMatchObject({ total: 1_500, incomplete: true, note: expect.stringContaining('first 1000') });
  expect(result.items.map(({ number }) => number)).toEqual([502, 501]);
});

test('a qualifier in the query is not left to look like no hits', async () => {
  expect((await search({ query: 'crash label:bug' })).note).toContain('as text');
  expect((await search({ query: 'fix: crash on https://a.example' })).note).toBeUndefined();
});

test('a rate limit says when to retry', async () => {
  github.searchesLeft = 0;
  const { code, retry_after, hint } = await search({ repo: 'o/r' });
  expect([code, hint]).toEqual(['rate_limited', `Try again in ${retry_after} s.`]);
  expect(retry_after).toBeGreaterThan(500);
});

test.each([
  [403, { 'retry-after': '90' }, { code: 'rate_limited', retry_after: 90 }],
  [401, {}, { code: 'credential_rejected', hint: expect.stringContaining('/credentials/') }],
  [422, {}, { code: 'github_refused', error: 'GitHub answered 422 Failed: hidden from [REDACTED]' }],
  [422, {}, { hint: 'Change the search as the error says.' }],
  [403, { 'x-github-sso': 'required' }, { hint: expect.stringContaining('single sign-on') }],
  [404, {}, { hint: expect.stringContaining('/api/v3') }],
  [502, {}, { code: 'unavailable', hint: 'Try again shortly.' }],
  [200, {}, { code: 'bad_reply' }],
])('a %i with %j is named', async (status, headers, expected) => {
  github.intercept = (_, response) => {
    sendJson(response, { message: 'Failed', errors: [{ message: `hidden from ${TOKEN}` }] }, status, headers);
    return true;
  };
  expect(await search({ repo: 'o/r' })).toMatchObject({ success: false, ...expected });
});

test("GITHUB_TOKEN opens nothing to another member, or to the owner's fetch_external", async () => {
  const member = await reacher.member('member@example.com');
  const refused = { code: 'domain_not_allowed' };
  expect(await member.call('github_search', { type: 'prs', repo: 'o/r' })).toMatchObject(refused);
  expect(await member.call('gist_kb', { action: 'list', scope: 'gists' })).toMatchObject(refused);
  expect(await owner.call('fetch_external', { url: `${github.url}/gists` })).toMatchObject(refused);
  expect(github.requests).toEqual([]);
});
