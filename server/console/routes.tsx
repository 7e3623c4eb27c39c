import { readFileSync } from 'node:fs';
import { Hono } from 'hono';
import { etag } from 'hono/etag';
import { jsxRenderer } from 'hono/jsx-renderer';
import type { SentForms } from '../auth/sent-forms.js';
import type { SignIn } from '../auth/sign-in.js';
import { httpStatusOf, ReacherError } from '../core/errors.js';
import type { CreateLimiter, Log } from '../core/services.js';
import type { Team } from '../team/team.js';
import type { MemberEnv } from './context.js';
import { readCookie } from './cookies.js';
import { plainly } from './forms/mistakes.js';
import { sendOnce } from './forms/once.js';
import { Question, questionPage, readAnswer } from './forms/question.js';
import { limitForms, readForm } from './forms/read.js';
import { pages } from './pages/index.js';
import { problemPage } from './problem.js';
import { csrfProtection, isForeign, securityHeaders } from './protection.js';
import { signInRoutes } from './sign-in/routes.js';

const ASSETS = { 'style.css': 'text/css; charset=utf-8', 'icon.svg': 'image/svg+xml' };

interface Dependencies {
  team: Team;
  signIn: SignIn;
  publicUrl: string;
  formKey: Uint8Array;
  forms: SentForms;
  createLimiter: CreateLimiter;
  log: Log;
}

/** Every page. Headers, CSRF protection, sending a form once and the need for a session are applied here, never page by page. */
export function consoleRoutes(dependencies: Dependencies): Hono<MemberEnv> {
  const { team, signIn, publicUrl, formKey, forms, createLimiter, log } = dependencies;
  // A page can write to the audit log, take the team's lock, or send a test request.
  const requests = createLimiter({ name: 'console', what: 'console requests', points: 600, seconds: 60 });
  const app = new Hono<MemberEnv>();

  for (const [name, type] of Object.entries(ASSETS)) {
    const text = readFileSync(new URL(`../../server/console/assets/${name}`, import.meta.url), 'utf8');
    app.get(`/${name}`, etag(), (c) => c.body(text, 200, { 'content-type': type, 'cache-control': 'no-cache' }));
  }
  // Clients probe for metadata that we do not have, and must not be sent to sign in for it.
  app.all('/.well-known/*', (c) => c.json({ error: 'Not found' }, 404));

  app.use(
    (c, next) => {
      c.set('publicUrl', publicUrl);
      return next();
    },
    securityHeaders,
    limitForms,
    readForm,
    jsxRenderer(undefined, { docType: false }),
    async (c, next) => {
      const member = await signIn.sessions.memberOf(readCookie(c, 'session'));
      c.set('visitor', member);
      if (member) c.set('run', (...given) => team.run({ via: 'console', member }, ...given));
      await next();
    },
    sendOnce(forms),
    csrfProtection(formKey),
    readAnswer(forms),
  );
  app.route('/', signInRoutes(signIn));

  // After the sign-in pages, so that a flood from a stolen session does not keep its member from ending it.
  app.use(async (c, next) => {
    if (c.var.visitor) await requests.take(c.var.visitor.id);
    await next();
  });
  app.route('/', pages);
  app.all('*', () => {
    throw new ReacherError('not_found', 'There is no such page');
  });

  app.onError((err, c) => {
    if (err instanceof Question) return questionPage(c, err, forms);
    // Another site must not put its words on a page of ours. A form that was too large has not been read.
    const unsaved = isForeign(c) ? undefined : c.var.sent?.content;
    if (err instanceof ReacherError) {
      return c.html(problemPage('That did not work', plainly(err.message, err.hint), unsaved), httpStatusOf(err));
    }
    log.error({ err }, 'a page failed');
    const advice = "Try again. If it lasts, an admin should see the server's log";
    return c.html(problemPage('Something went wrong', advice, unsaved), 500);
  });
  return app;
}
