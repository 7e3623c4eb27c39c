import type { Child } from 'hono/jsx';
import { listSiteLogins } from '../../team/site-logins.js';
import { href, type Visit } from '../context.js';
import { Table } from '../display.js';
import { Action, Field, Form } from '../forms.js';
import { Card } from '../shell.js';

export async function siteLoginsCard(c: Visit, sent: Record<string, string>): Promise<Child> {
  return (
    <Card
      title="Site logins"
      help="Passwords that the browser types for you, only into a password field on their own site."
    >
      <Table
        rows={await c.var.run(listSiteLogins, { member: c.var.member.email })}
        empty="You have no site logins."
        columns={{ 'Claude writes': ({ name }) => <code>{`{{secret:${name}}}`}</code>, Site: ({ site }) => site }}
        actions={({ name }) => (
          <Action to={href`/site-logins/${name}/remove`} danger>
            Delete
          </Action>
        )}
      />
      <Form action="/site-logins">
        <div class="fields">
          <Field label="A name for it" name="login" value={sent.login} placeholder="wiki" required />
          <Field label="Site" name="site" value={sent.site} placeholder="https://wiki.example.com" required />
          <Field label="Password" name="secret" type="password" autocomplete="off" required />
        </div>
        <button type="submit">Save login</button>
      </Form>
    </Card>
  );
}
