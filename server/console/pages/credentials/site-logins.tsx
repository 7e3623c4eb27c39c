import type { Child } from 'hono/jsx';
import { listSavedSignIns } from '../../../team/saved-sign-ins.js';
import { listSiteLogins, setSiteLogin } from '../../../team/site-logins.js';
import { href, type Visit } from '../../context.js';
import { When } from '../../display.js';
import { Field } from '../../forms/fields.js';
import { Action, Form } from '../../forms/form.js';
import { runAsking } from '../../forms/question.js';
import { List } from '../../list.js';
import { done } from '../../notice.js';
import { Card } from '../../shell.js';

export async function siteLoginsCard(c: Visit): Promise<Child> {
  const logins = await c.var.run(listSiteLogins, { member: c.var.member.email });
  return (
    <Card
      title="Site logins"
      help="Passwords and one-time codes that the browser types for you, only on their own site."
    >
      <List
        noun="site logins"
        at="/credentials"
        rows={logins}
        words={({ name, site }) => [name, site]}
        empty="You have no site logins."
        columns={{
          'Claude writes': ({ name, totp }) => (
            <>
              <code>{`{{secret:${name}}}`}</code> {totp && <code>{`{{totp:${name}}}`}</code>}
            </>
          ),
          Site: ({ site }) => site,
          'User name': ({ username }) => username,
        }}
        actions={({ name }) => (
          <Action to={href`/site-logins/${name}/remove`} danger>
            Delete…
          </Action>
        )}
      />
      <Form action="/site-logins">
        <div class="fields">
          <Field label="A name for it" name="name" placeholder="wiki" required />
          <Field label="Site" name="site" placeholder="https://wiki.example.com" required />
          <Field label="Password" name="secret" type="password" autocomplete="off" />
        </div>
        <div class="fields">
          <Field
            label="Setup key for one-time codes"
            name="totp"
            type="password"
            autocomplete="off"
            help="Optional. The site shows it beside the QR code when you turn on its second factor."
          />
          <Field
            label="User name"
            name="username"
            autocomplete="off"
            help="Only for a site that asks in the browser's own dialog (HTTP Basic)."
          />
        </div>
        <button type="submit">Save login</button>
      </Form>
    </Card>
  );
}

export async function saveSiteLogin(c: Visit, sent: Record<string, string>): Promise<Response> {
  const { run, member } = c.var;
  const { name = '', site } = sent;
  const earlier = (await run(listSiteLogins, { member: member.email })).find(
    (it) => it.name === name.trim().toLowerCase(),
  );
  const [secret, username, totp] = [sent.secret, sent.username?.trim(), sent.totp?.trim()].map(
    (text) => text || undefined,
  );
  const stored = await runAsking(
    c,
    setSiteLogin,
    { name, site, secret, username, totp },
    {
      title: 'Change this site login?',
      yes: 'Change it',
      warning:
        earlier &&
        `You already have the login ${earlier.name}, for ${earlier.site}. What you filled in replaces what it has.`,
    },
  );
  return done(c, '/credentials', `Stored the login for ${stored.site}.`, stored.warning);
}

export async function savedSignInsCard(c: Visit): Promise<Child> {
  return (
    <Card
      title="Saved sign-ins"
      help="Cookies and storage that your browser sessions keep for 30 days after their last use. Forgetting one closes its browser."
    >
      <List
        noun="saved sign-ins"
        at="/credentials"
        rows={await c.var.run(listSavedSignIns, { member: c.var.member.email })}
        words={({ site, session }) => [site, session]}
        empty="No site has anything saved."
        columns={{
          Site: ({ site }) => site,
          Session: ({ session }) => session,
          'Kept until': ({ expiresAt }) => <When at={expiresAt} />,
        }}
        actions={({ site, session }) => (
          <Action to="/saved-sign-ins/remove" fields={{ site, session }} danger>
            Forget
          </Action>
        )}
      />
    </Card>
  );
}
