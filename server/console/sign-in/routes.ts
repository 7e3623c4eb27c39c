import { Hono } from 'hono';
import type { Consents } from '../../auth/consents.js';
import type { Passwords } from '../../auth/passwords.js';
import type { Sessions } from '../../auth/sessions.js';
import type { PageEnv } from '../context.js';
import { consentPages } from './consent.js';
import { passwordPages } from './password.js';

export interface SignIn {
  sessions: Sessions;
  passwords: Passwords;
  consents: Consents;
}

/** The pages that lead to a session or a grant. Those that need a session say so themselves. */
export function signInRoutes(signIn: SignIn): Hono<PageEnv> {
  return new Hono<PageEnv>().route('/', passwordPages(signIn)).route('/', consentPages(signIn.consents));
}
