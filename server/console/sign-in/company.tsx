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
  const orSignInPage = (c: Context, handle: () => Promise<Response>): Promise<Response> =>
    orAgain(c, handle, () => c.render(<SignInPage signIn={signIn} next={nextOf(c)} />));

  return new Hono<PageEnv>()
    .post('/signin/sso', (c) =>
      orSignInPage(c, async () => {
        const { url, cookie } = await company.begin(nextOf(c), c.var.address);
        writeCookie(c, 'sso', cookie, STEP_SECONDS);
        return c.redirect(url, 303);
      }),
    )
    .get(CALLBACK_PATH, (c) =>
      orSignInPage(c, async () => {
        const { proof, next } = await company.finish(new URL(c.req.url).search, readCookie(c, 'sso'), c.var.address);
        writeCookie(c, 'sso', '', 0);
        return enter(c, signIn.sessions, proof, next);
      }),
    );
}
