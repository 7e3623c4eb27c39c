import { Hono } from 'hono';
import type { FC } from 'hono/jsx';
import { PASSWORD_LENGTH, type Passwords } from '../../auth/passwords.js';
import type { SignIn } from '../../auth/sign-in.js';
import type { Member } from '../../core/member.js';
import type { PageEnv } from '../context.js';
import { Dialog } from '../document.js';
import { Field } from '../forms/fields.js';
import { Form } from '../forms/form.js';
import { mistakesAt } from '../forms/mistakes.js';
import { formOf } from '../forms/sent.js';
import { orAgain } from '../forms/submit.js';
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
  if (password !== confirm) throw mistakesAt({ confirm: 'The two passwords differ' }, 'invalid_input');
  return password;
}

const SetPasswordPage: FC<{ member: Member; company?: string }> = ({ member, company }) => (
  <Dialog title={member.status === 'invited' ? 'Welcome to Reacher' : 'Set a new password'}>
    {company && <CompanyButton name={company} next="/" />}
    {company && <p class="muted">Or, if you have no account there:</p>}
    <Form>
      <Field label="Email" value={member.email} autocomplete="username" readonly />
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
    const { email = '', password = '' } = formOf(c);
    return orAgain(
      c,
      async () => enter(c, sessions, await passwords.check(email, password, c.var.address)),
      () => c.render(<SignInPage signIn={signIn} next={nextOf(c)} />),
    );
  });

  for (const path of ['/invite/:link', '/reset/:link'] as const) {
    app.on(['GET', 'POST'], path, async (c) => {
      const link = c.req.param('link');
      const member = await passwords.readLink(link);
      // No provider vouches for the default owner's address.
      const offered = member.email.endsWith('@localhost') ? undefined : company?.name;
      const page = () => c.render(<SetPasswordPage member={member} company={offered} />);
      if (c.req.method !== 'POST') return page();
      const form = formOf(c);
      return orAgain(c, async () => enter(c, sessions, await passwords.setByLink(link, newPasswordIn(form))), page);
    });
  }
  return app;
}
