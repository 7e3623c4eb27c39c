import { Hono } from 'hono';
import type { FC } from 'hono/jsx';
import type { SignIn } from '../../auth/sign-in.js';
import { localPath, type PageEnv } from '../context.js';
import { readCookie, writeCookie } from '../cookies.js';
import { Dialog } from '../document.js';
import { Field } from '../forms/fields.js';
import { Form } from '../forms/form.js';
import { formOf } from '../forms/sent.js';
import { orAgain } from '../forms/submit.js';
import { enter, nextOf, STEP_PATHS, StartOver, withNext } from './steps.js';

export const CompanyButton: FC<{ name: string; next: string }> = ({ name, next }) => (
  <Form action={withNext('/signin/sso', next)} repeatable>
    <button type="submit">Continue with {name}</button>
  </Form>
);

interface SignInProps {
  signIn: SignIn;
  next: string;
}

export const SignInPage: FC<SignInProps> = ({ signIn: { company, passwords }, next }) => (
  <Dialog title="Sign in">
    {company && <CompanyButton name={company.name} next={next} />}
    {company && passwords && <p class="muted">Or with a password:</p>}
    {passwords && (
      <Form action={withNext('/signin', next)}>
        {/* With type="email" a browser refuses jörg@example.com. */}
        <Field label="Email" name="email" inputmode="email" autocomplete="username" required autofocus={!company} />
        <Field label="Password" name="password" type="password" autocomplete="current-password" required />
        <button type="submit" class={company && 'quiet'}>
          Sign in
        </button>
      </Form>
    )}
    {passwords && <p class="muted">No account, or a forgotten password? Ask an admin for a link.</p>}
  </Dialog>
);

const CodePage: FC<{ email: string }> = ({ email }) => (
  <Dialog title="Enter your code">
    <p>
      Open your authenticator app, and enter the code for <strong>{email}</strong>.
    </p>
    <Form>
      <Field
        label="Code"
        name="code"
        autocomplete="one-time-code"
        help="No phone? A recovery code works too."
        required
        autofocus
      />
      <button type="submit">Continue</button>
    </Form>
    <StartOver />
  </Dialog>
);

/** Where every sign-in starts and ends, and the step that asks for a code. */
export function entrancePages(signIn: SignIn): Hono<PageEnv> {
  const { sessions, secondFactors, passwords } = signIn;
  const app = new Hono<PageEnv>();

  app.get('/signin', async (c) => {
    const owes = (await sessions.read(readCookie(c, 'session')))?.owes;
    if (owes) return c.redirect(withNext(STEP_PATHS[owes], nextOf(c)), 303);
    return c.render(<SignInPage signIn={signIn} next={nextOf(c)} />);
  });

  app.on(['GET', 'POST'], STEP_PATHS.code, async (c) => {
    const session = await sessions.read(readCookie(c, 'session'));
    if (session?.owes !== 'code') return c.redirect(c.var.visitor ? nextOf(c) : withNext('/signin', nextOf(c)), 303);
    const page = () => c.render(<CodePage email={session.member.email} />);
    if (c.req.method !== 'POST') return page();
    const { code = '' } = formOf(c);
    return orAgain(c, async () => enter(c, sessions, await secondFactors.check(session, code, c.var.address)), page);
  });

  app.post('/signout', async (c) => {
    await sessions.end(readCookie(c, 'session') ?? '');
    writeCookie(c, 'session', '', 0);
    return c.redirect(withNext('/signin', localPath(formOf(c).next)), 303);
  });

  // Without passwords, an invite only says that the address may sign in.
  if (!passwords) app.on('GET', ['/invite/:link', '/reset/:link'], (c) => c.redirect('/signin', 303));
  return app;
}
