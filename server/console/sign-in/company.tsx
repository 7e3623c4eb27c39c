import { type Context, Hono } from 'hono';
import type { CompanySignIn } from '../../auth/company-sign-in.js';
import { STEP_SECONDS } from '../../auth/sealed-cookie.js';
import type { SignIn } from '../../auth/sign-in.js';
import type { PageEnv } from '../context.js';
import { readCookie, writeCookie } from '../cookies.js';
import { orAgain } from '../forms/submit.js';
import { SignInPage } from './entrance.js';
import { enter, nextOf } from './steps.js';

/** The redirect URI to register at the provider. */
export const CALLBACK_PATH = '/signin/sso/callback';

export function companyPages(signIn: SignIn, company: CompanySignIn): Hono<PageEnv> {
  const orSignInPage = (c: Context, next: string, handle: () => Promise<Response>): Promise<Response> =>
    orAgain(c, handle, () => c.render(<SignInPage signIn={signIn} next={next} />));

  return new Hono<PageEnv>()
    .post('/signin/sso', (c) =>
      orSignInPage(c, nextOf(c), async () => {
        const { url, cookie } = await company.begin(nextOf(c), c.var.address);
        writeCookie(c, 'sso', cookie, STEP_SECONDS);
        return c.redirect(url, 303);
      }),
    )
    .get(CALLBACK_PATH, (c) => {
      const cookie = readCookie(c, 'sso');
      const next = company.nextOf(cookie);
      return orSignInPage(c, next, async () => {
        const proof = await company.finish(new URL(c.req.url).search, cookie, c.var.address);
        writeCookie(c, 'sso', '', 0);
        return enter(c, signIn.sessions, proof, next);
      });
    });
}
