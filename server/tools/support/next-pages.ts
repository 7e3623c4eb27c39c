import { MAX_WHOLE_BYTES } from '../../core/budget.js';
import { ReacherError } from '../../core/errors.js';
import { payloadOf } from '../../core/formats/media-type.js';
import { parseUrl } from '../../core/formats/url.js';
import type { HttpPort, HttpReply, HttpRequest } from '../../core/ports/http.js';

export interface Followed {
  /** The first reply and each further page. */
  replies: HttpReply[];
  /** The page after those, if there is one. */
  next?: string;
  /** Why `next` was asked for and is not there. */
  incomplete?: string;
}

/** Follows `Link: rel="next"` up to `times` times. A page that fails ends the walk and loses none before it. */
export async function followPages(
  http: HttpPort,
  request: HttpRequest,
  first: HttpReply,
  times: number,
): Promise<Followed> {
  const replies = [first];
  let next = nextLink(first);
  while (next && replies.length <= times) {
    const page = await readPage(http, request, next, first, replies);
    if (typeof page === 'string') return { replies, next, incomplete: page };
    replies.push(page);
    next = nextLink(page);
  }
  return { replies, next };
}

/** The page, or the reason to stop. */
async function readPage(
  http: HttpPort,
  request: HttpRequest,
  next: string,
  first: HttpReply,
  earlier: HttpReply[],
): Promise<HttpReply | string> {
  // The caller's headers go along, and were meant for the origin it named, wherever that redirected.
  if (URL.parse(next)?.origin !== parseUrl(request.url).origin) return 'The next page is on another origin';
  if (earlier.some(({ url }) => url === next)) return 'The next page is one that was already read';
  try {
    const page = await http.send({ ...request, url: next });
    if (page.failure || page.incomplete) return `The next page failed: ${page.failure?.error ?? page.incomplete}`;
    if (payloadOf(page).kind !== payloadOf(first).kind) return 'The next page is of another type';
    const bytes = earlier.reduce((sum, { body }) => sum + body.length, page.body.length);
    return page.saved || bytes > MAX_WHOLE_BYTES ? 'With the next page the reply would be larger than 25 MB' : page;
  } catch (error) {
    if (error instanceof ReacherError) return error.message;
    throw error;
  }
}

/** RFC 8288, section 3. */
function nextLink({ headers, url }: HttpReply): string | undefined {
  for (const [, target = '', parameters = ''] of (headers.link ?? '').matchAll(/<([^<>]*)>((?:"[^"]*"|[^"<])*)/g)) {
    const pairs = [...parameters.toLowerCase().matchAll(/;\s*([\w*-]+)\s*=\s*(?:"([^"]*)"|([^\s;,]*))/g)];
    const has = (name: string, word: string): boolean =>
      pairs.some(([, key, quoted, bare = '']) => key === name && (quoted ?? bare).split(/\s+/).includes(word));
    // Sentry always names a next page, and says beside it whether that has anything.
    if (has('rel', 'next') && !has('results', 'false')) return URL.parse(target, url)?.href;
  }
  return undefined;
}
