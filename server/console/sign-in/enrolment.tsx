import { Hono } from 'hono';
import type { FC } from 'hono/jsx';
import type { Passwords } from '../../auth/passwords.js';
import { STEP_SECONDS } from '../../auth/sealed-cookie.js';
import type { Draft } from '../../auth/second-factors.js';
import type { Session } from '../../auth/sessions.js';
import type { SignIn } from '../../auth/sign-in.js';
import type { PageEnv } from '../context.js';
import { readCookie, writeCookie } from '../cookies.js';
import { Dialog } from '../document.js';
import { Field } from '../forms/fields.js';
import { Form } from '../forms/form.js';
import { mistakesAt } from '../forms/mistakes.js';
import { formOf } from '../forms/sent.js';
import { orAgain } from '../forms/submit.js';
import { QrCode } from './qr-code.js';
import { nextOf, STEP_PATHS, StartOver, withNext } from './steps.js';

const ASK_AGAIN = 'You signed in a while ago, so give your password too, with a new code. The key is the same.';

export const CurrentPassword: FC = () => (
  <Field label="Current password" name="current" type="password" autocomplete="current-password" required />
);

const EnrolmentPage: FC<{ session: Session; draft: Draft }> = ({ session, draft }) => (
  <Dialog title="Set up a second factor">
    <p>{session.owes && 'Your team requires one. '}Scan this with an authenticator app.</p>
    <QrCode text={draft.uri} label="QR code of the key below" />
    <div class="stack">
      <small>
        Or <a href={draft.uri}>open the app on this device</a>, or type the key:
      </small>
      <pre class="copy">{draft.key.replace(/.{4}(?!$)/g, '$& ')}</pre>
    </div>
    <Form>
      <Field label="The app's six-digit code" name="code" inputmode="numeric" autocomplete="one-time-code" required />
      {!session.fresh && <CurrentPassword />}
      <button type="submit">Turn on</button>
    </Form>
    {session.owes ? <StartOver /> : <a href="/account">Cancel</a>}
  </Dialog>
);

export const RecoveryCodesPage: FC<{ codes: string[]; next: string }> = ({ codes, next }) => (
  <Dialog title="Save your recovery codes">
    <p>If you lose your phone, each of these stands in for the app's code, once.</p>
    <pre class="copy">{codes.join('\n')}</pre>
    <p class="notice">They are shown only now. Keep them away from your phone.</p>
    <a class="button" href={next}>
      I have saved them
    </a>
  </Dialog>
);

/** The one page that a session which owes an enrolment can open. */
export function enrolmentPages({ sessions, secondFactors }: SignIn, passwords: Passwords): Hono<PageEnv> {
  return new Hono<PageEnv>().on(['GET', 'POST'], STEP_PATHS.enrolment, async (c) => {
    const session = await sessions.read(readCookie(c, 'session'));
    if (!session || session.owes === 'code') return c.redirect(withNext('/signin', nextOf(c)), 303);
    if (await secondFactors.isOn(session.member)) return c.redirect(nextOf(c), 303);

    const cookie = readCookie(c, 'totp');
    const page = () => {
      const draft = secondFactors.draft(session, cookie);
      writeCookie(c, 'totp', draft.cookie, STEP_SECONDS);
      return c.render(<EnrolmentPage session={session} draft={draft} />);
    };
    if (c.req.method !== 'POST') return page();

    const { code = '', current = '' } = formOf(c);
    const enrol = async (): Promise<Response> => {
      // The form had no field for it if the session was still fresh when it was drawn.
      if (!session.fresh && !current) throw mistakesAt({ current: ASK_AGAIN }, 'invalid_input');
      if (!session.fresh) await passwords.confirm(session.member, current, c.var.address);
      const codes = await secondFactors.enrol(session, cookie, code, c.var.address);
      writeCookie(c, 'totp', '', 0);
      return c.render(<RecoveryCodesPage codes={codes} next={nextOf(c)} />);
    };
    return orAgain(c, enrol, page);
  });
}
