import { type Context, Hono } from 'hono';
import type { FC } from 'hono/jsx';
import type { SignIn } from '../../auth/sign-in.js';
import { ReacherError } from '../../core/errors.js';
import { listSignInMethods } from '../../team/people/sign-in-methods.js';
import { showSwitches } from '../../team/switches.js';
import { type MemberEnv, signedIn } from '../context.js';
import { readCookie } from '../cookies.js';
import { Field } from '../forms/fields.js';
import { Form } from '../forms/form.js';
import { formOf } from '../forms/sent.js';
import { orAgain } from '../forms/submit.js';
import { done } from '../notice.js';
import { Card, Page } from '../shell.js';
import { CurrentPassword, RecoveryCodesPage } from './enrolment.js';
import { NewPasswordFields, newPasswordIn } from './password.js';
import { STEP_PATHS, withNext } from './steps.js';

const PasswordCard: FC<{ email: string }> = ({ email }) => (
  <Card title="Password" help="Changing it signs out your other browsers. Connected clients and tokens stay.">
    <Form name="password">
      <input type="text" value={email} autocomplete="username" hidden />
      <CurrentPassword />
      <NewPasswordFields label="New password" />
      <button type="submit" name="change" value="password">
        Change password
      </button>
    </Form>
  </Card>
);

const SecondFactorOff: FC = () => (
  <Card title="Second factor" help="With one, your password alone does not open your account.">
    <p>
      <span class="badge warn">Off</span>
    </p>
    <a class="button" href={withNext(STEP_PATHS.enrolment, '/account')}>
      Set up an authenticator app
    </a>
  </Card>
);

const SecondFactorOn: FC<{ codes: number; required: boolean }> = ({ codes, required }) => (
  <Card title="Second factor" help={required ? 'Your team requires one.' : 'Signing in asks for a code from your app.'}>
    <p class="row">
      <span class="badge good">On</span>
      <span class={codes < 3 ? 'badge warn' : 'badge'}>
        {codes} recovery {codes === 1 ? 'code' : 'codes'} left
      </span>
    </p>
    <Form name="second-factor">
      <CurrentPassword />
      <Field label="Code" name="code" autocomplete="one-time-code" help="From the app, or a recovery code." required />
      <div class="row">
        <button type="submit" name="change" value="recovery-codes" class="quiet">
          New recovery codes
        </button>
        <button type="submit" name="change" value="remove" class="danger">
          {required ? 'Replace the app' : 'Turn off'}
        </button>
      </div>
    </Form>
  </Card>
);

/** Where a signed-in member changes how they sign in. */
export function accountPages({ sessions, passwords, secondFactors, company }: SignIn): Hono<MemberEnv> {
  async function page(c: Context<MemberEnv>): Promise<Response> {
    const { email } = c.var.member;
    const [methods] = await c.var.run(listSignInMethods, { member: email });
    const { requireTotp } = await c.var.run(showSwitches);
    return c.render(
      <Page title="Account" lead={`How you sign in as ${email}.`}>
        {company && methods?.issuers.length ? (
          <Card title="Company sign-in">
            <p>You sign in with {company.name}. That account's password and second factor are managed there.</p>
          </Card>
        ) : null}
        {passwords && methods?.password && (
          <div class="columns">
            <PasswordCard email={email} />
            {methods.secondFactor ? (
              <SecondFactorOn codes={methods.recoveryCodes} required={requireTotp} />
            ) : (
              <SecondFactorOff />
            )}
          </div>
        )}
      </Page>,
    );
  }

  async function apply(c: Context<MemberEnv>): Promise<Response> {
    const session = await sessions.read(readCookie(c, 'session'));
    if (!session || !passwords) throw new ReacherError('forbidden', 'You do not sign in with a password');
    const form = formOf(c);
    const { change, current = '', code = '' } = form;
    const { address } = c.var;
    if (change === 'password') {
      await passwords.change(session, { current, next: newPasswordIn(form) }, address);
      return done(c, '/account', 'Your password is changed.');
    }
    if (change !== 'recovery-codes' && change !== 'remove')
      throw new ReacherError('invalid_input', 'Choose what to change');
    await passwords.confirm(session.member, current, address);
    if (change === 'recovery-codes') {
      const codes = await secondFactors.renewRecoveryCodes(session, code, address);
      return c.render(<RecoveryCodesPage codes={codes} next="/account" />);
    }
    await secondFactors.remove(session, code, address);
    const { requireTotp } = await c.var.run(showSwitches);
    if (requireTotp) return c.redirect(withNext(STEP_PATHS.enrolment, '/account'), 303);
    return done(c, '/account', 'Your second factor is off.');
  }

  return new Hono<MemberEnv>()
    .get('/account', signedIn, (c) => page(c))
    .post('/account', signedIn, (c) =>
      orAgain(
        c,
        () => apply(c),
        () => page(c),
      ),
    );
}
