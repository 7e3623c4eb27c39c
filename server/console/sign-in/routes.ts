import { Hono } from 'hono';
import type { SignIn } from '../../auth/sign-in.js';
import type { PageEnv } from '../context.js';
import { accountPages } from './account.js';
import { companyPages } from './company.js';
import { consentPages } from './consent.js';
import { enrolmentPages } from './enrolment.js';
import { entrancePages } from './entrance.js';
import { passwordPages } from './password.js';

/** The pages that lead to a session or a grant. Those that need a session say so themselves. */
export function signInRoutes(signIn: SignIn): Hono<PageEnv> {
  const { passwords, company, consents } = signIn;
  const app = new Hono<PageEnv>().route('/', entrancePages(signIn)).route('/', accountPages(signIn));
  if (passwords) app.route('/', passwordPages(signIn, passwords)).route('/', enrolmentPages(signIn, passwords));
  if (company) app.route('/', companyPages(signIn, company));
  if (consents) app.route('/', consentPages(consents));
  return app;
}
