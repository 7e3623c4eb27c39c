import { Hono } from 'hono';
import type { FC } from 'hono/jsx';
import type { ConsentRequest, Consents } from '../../auth/consents.js';
import { type MemberEnv, signedIn } from '../context.js';
import { Dialog } from '../document.js';
import { Form } from '../forms/form.js';
import { formOf } from '../forms/sent.js';
import { StartOver } from './steps.js';

const ConsentPage: FC<{ request: ConsentRequest; email: string; path: string }> = ({ request, email, path }) => (
  <Dialog title={`Connect ${request.clientName}?`}>
    <p>
      It will act as <strong>{email}</strong> on the machines, APIs and sites that your rules allow. It never sees your
      credentials, and each call is recorded.
    </p>
    <dl>
      <dt>Returns to</dt>
      <dd>
        <code>{request.redirectHost}</code>
        {request.redirectsLocally && ' (an app on this computer)'}
      </dd>
      <dt>Published by</dt>
      <dd>{request.publisher ? <code>{request.publisher}</code> : 'Not verified: the app chose its own name'}</dd>
    </dl>
    <p class="notice">Allow it only if you started this yourself, just now.</p>
    <Form class="row">
      <button type="submit" name="decision" value="allow">
        Allow
      </button>
      <button type="submit" name="decision" value="deny" class="quiet">
        Deny
      </button>
    </Form>
    <StartOver next={path} />
  </Dialog>
);

export function consentPages(consents: Consents): Hono<MemberEnv> {
  return new Hono<MemberEnv>()
    .get('/consent/:id', signedIn, async (c) =>
      c.render(<ConsentPage request={await consents.read(c.env)} email={c.var.member.email} path={c.req.path} />),
    )
    .post('/consent/:id', signedIn, async (c) => {
      const { decision } = formOf(c);
      return c.redirect(await consents.answer(c.env, c.var.member, decision === 'allow'), 303);
    });
}
