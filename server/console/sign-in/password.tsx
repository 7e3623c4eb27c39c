import { type Context, Hono } from 'hono';
import type { FC } from 'hono/jsx';
import { PASSWORD_LENGTH } from '../../auth/passwords.js';
import { SESSION_SECONDS } from '../../auth/sessions.js';
import { ReacherError } from '../../core/errors.js';
import type { Member } from '../../core/member.js';
import { formOf, localPath, type PageEnv } from '../context.js';
import { readCookie, writeCookie } from '../cookies.js';
import { Dialog } from '../document.js';
import { Field, Form, orAgain, Problem } from '../forms.js';
import type { SignIn } from './routes.js';

const SignInPage: FC<{ email?: string; error?: ReacherError }> = ({ email, error }) => (
  <Dialog title="Sign in">
    <Problem error={error} />
    <Form>
      <Field label="Email" name="email" type="email" value={email} autocomplete="username" required autofocus />
      <Field label="Password" name="password" type="password" autocomplete="current-password" required />
      <button type="submit">Sign in</button>
    </Form>
    <p class="muted">No account, or a forgotten password? Ask an admin for a link.</p>
  </Dialog>
);

const SetPasswordPage: FC<{ member: Member; error?: ReacherError }> = ({ member, error }) => (
  <Dialog title={member.status === 'invited' ? 'Welcome to Reacher' : 'Set a new password'}>
    <Problem error={error} />
    <Form>
      <Field label="Email" type="email" value={member.email} autocomplete="username" readonly />
      <Field
        label="Choose a password"
        name="password"
        type="password"
        autocomplete="new-password"
        minlength={PASSWORD_LENGTH.min}
        help={`${PASSWORD_LENGTH.min} characters or more.`}
        required
        autofocus
      />
      <Field label="Repeat it" name="confirm" type="password" autocomplete="new-password" required />
      <button type="submit">Set password</button>
    </Form>
  </Dialog>
);

export function passwordPages({ sessions, passwords }: SignIn): Hono<PageEnv> {
  const app = new Hono<PageEnv>();

  async function enter(c: Context<PageEnv>, member: Member, how: string): Promise<Response> {
    writeCookie(c, 'session', await sessions.start(member, how, c.var.address), SESSION_SECONDS);
    return c.redirect(localPath(c.req.query('next')), 303);
  }

  app.get('/signin', (c) => c.render(<SignInPage />));
  app.post('/signin', async (c) => {
    const { email = '', password = '' } = await formOf(c);
    return orAgain(
      c,
      async () => enter(c, await passwords.check(email, password, c.var.address), 'password'),
      (error) => c.render(<SignInPage email={email} error={error} />),
    );
  });

  app.post('/signout', async (c) => {
    await sessions.end(readCookie(c, 'session') ?? '');
    writeCookie(c, 'session', '', 0);
    return c.redirect(`/signin?next=${encodeURIComponent(localPath((await formOf(c)).next))}`, 303);
  });

  for (const path of ['/invite/:link', '/reset/:link'] as const) {
    app.get(path, async (c) => c.render(<SetPasswordPage member={await passwords.readLink(c.req.param('link'))} />));
    app.post(path, async (c) => {
      const member = await passwords.readLink(c.req.param('link'));
      const { password = '', confirm } = await formOf(c);
      return orAgain(
        c,
        async () => {
          if (password !== confirm) throw new ReacherError('invalid_input', 'The two passwords differ');
          return enter(c, await passwords.setByLink(c.req.param('link'), password), 'link');
        },
        (error) => c.render(<SetPasswordPage member={member} error={error} />),
      );
    });
  }
  return app;
}
