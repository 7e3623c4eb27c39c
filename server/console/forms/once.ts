import type { Context, MiddlewareHandler } from 'hono';
import { z } from 'zod';
import { type SentForms, WAIT_SECONDS } from '../../auth/sent-forms.js';
import type { PageEnv } from '../context.js';
import { readCookie } from '../cookies.js';

/** How long a reload shows a page again that has a link, a token or codes on it. */
const PAGE_SECONDS = 600;

const answerSchema = z.object({
  location: z.string().nullable(),
  cookies: z.array(z.string()),
  html: z.string(),
  /** The browser's session cookie when it sent the form, and the one that the answer gave it, if any. */
  session: z.string(),
  newSession: z.string().optional(),
  signedIn: z.boolean(),
});
type Answer = z.infer<typeof answerSchema>;

async function answerOf(c: Context<PageEnv>): Promise<Answer> {
  const cookies = c.res.headers.getSetCookie();
  return {
    location: c.res.headers.get('location'),
    cookies,
    html: await c.res.clone().text(),
    session: readCookie(c, 'session') ?? '',
    newSession: cookies.flatMap((line) => /^(?:__Host-)?reacher_session=([^;]*)/.exec(line)?.[1] ?? []).at(-1),
    signedIn: c.var.visitor !== undefined,
  };
}

/** Only the session that sent the form, or that the form started, gets its answer again. It may hold a token. */
function repeat(c: Context<PageEnv>, { location, cookies, html, session, newSession, signedIn }: Answer): Response {
  const now = readCookie(c, 'session') ?? '';
  const hasEnded = signedIn && !c.var.visitor && newSession === undefined;
  if (hasEnded || (now !== session && now !== newSession)) return c.redirect('/', 303);
  for (const line of cookies) c.header('set-cookie', line, { append: true });
  return location === null ? c.html(html) : c.redirect(location, 303);
}

/**
 * A form that is sent again unchanged, by a double click or a reload, gets its first answer and does nothing.
 * This comes before the CSRF check, because the first click may have started a session with another token.
 */
export function sendOnce(forms: SentForms): MiddlewareHandler<PageEnv> {
  return async (c, next) => {
    const { sent, visitor } = c.var;
    if (!sent._once) return next();
    const { pathname, search } = new URL(c.req.url);
    const first = await forms.take(JSON.stringify([readCookie(c, 'csrf'), pathname + search, sent]));
    if (typeof first === 'string') return repeat(c, answerSchema.parse(JSON.parse(first)));

    await next();
    const answer = await answerOf(c);
    // A form that failed, or that only led to a question or another tab, has done nothing and may be sent again.
    const ran = !c.error && !c.var.mistakes && c.res.status < 400;
    // A redirect to the sign-in page is not kept, so that strangers cannot fill the store.
    const worked = ran && (answer.location === null || Boolean(visitor || answer.newSession));
    const seconds = answer.location === null ? PAGE_SECONDS : WAIT_SECONDS;
    // The answer may hold the only copy of a link, so it goes out even if the store has just failed.
    await (worked ? first.keep(JSON.stringify(answer), seconds) : first.forget()).catch(() => undefined);
  };
}
