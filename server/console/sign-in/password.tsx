import { Hono } from 'hono';
import type { FC } from 'hono/jsx';
import { PASSWORD_LENGTH, type Passwords } from '../../auth/passwords.js';
import type { SignIn } from '../../auth/sign-in.js';
import { ReacherError } from '../../core/errors.js';
import type { Member } from '../../core/member.js';
import { formOf, type PageEnv } from '../context.js';
import { Dialog } from '../document.js';
import { Field, Form, orAgain, Problem } from '../forms.js';
import { CompanyButton, SignInPage } from './entrance.js';
import { enter, nextOf } from './steps.js';

export const NewPasswordFields: FC<{ label: string; autofocus?: boolean }> = (first) => (
  <>
    <Field
      {...first}
      name="password"
      type="password"
      autocomplete="new-password"
      minlength={PASSWORD_LENGTH.min}
      help={`${PASSWORD_LENGTH.min} characters or more.`}
      required
    />
    <Field label="Repeat it" name="confirm" type="password" autocomplete="new-password" required />
  </>
);

export function newPasswordIn({ password = '', confirm }: Record<string, string>): string {
  if (password !== confirm) throw new ReacherError('invalid_input', 'The two passwords differ');
  return password;
}

const SetPasswordPage: FC<{ member: Member; company?: string; error?: ReacherError }> = ({
  member,
  company,
  error,
}) => (
  <Dialog title={member.status === 'invited' ? 'Welcome to Reacher' : 'Set a new password'}>
    <Problem error={error} />
    {company && <CompanyButton name={company} next="/" />}
    {company && <p class="muted">Or, if you have no account there:</p>}
    <Form>
      <Field label="Email" type="email" value={member.email} autocomplete="username" readonly />
      <NewPasswordFields label="Choose a password" autofocus={!company} />
      <button type="submit" class={company && 'quiet'}>
        Set password
      </button>
    </Form>
  </Dialog>
);

export function passwordPages(signIn: SignIn, passwords: Passwords): Hono<PageEnv> {
  const { sessions, company } = signIn;
  const app = new Hono<PageEnv>();

  app.post('/signin', async (c) => {
    const { email = '', password = '' } = await formOf(c);
    return orAgain(
      c,
      async () => enter(c, sessions, await passwords.check(email, password, c.var.address)),
      (error) => c.render(<SignInPage signIn={signIn} next={nextOf(c)} email={email} error={error} />),
    );
  });

  for (const path of ['/invite/:link', '/reset/:link'] as const) {
    app.on(['GET', 'POST'], path, async (c) => {
      const link = c.req.param('link');
      const member = await passwords.readLink(link);
      // No provider vouches for the default owner's address.
      const offered = member.email.endsWith('@localhost') ? undefined : company?.name;
      const page = (error?: ReacherError) =>
        c.render(<SetPasswordPage member={member} company={offered} error={error} />);
      if (c.req.method !== 'POST') return page();
      const form = await formOf(c);
      return orAgain(c, async () => enter(c, sessions, await passwords.setByLink(link, newPasswordIn(form))), page);
    });
  }
  return app;
}
