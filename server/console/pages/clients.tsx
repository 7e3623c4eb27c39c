import { Hono } from 'hono';
import { createToken } from '../../team/people/tokens.js';
import type { MemberEnv, Visit } from '../context.js';
import { Copy } from '../display.js';
import { Check, Field, Select } from '../forms/fields.js';
import { Form } from '../forms/form.js';
import { submits } from '../forms/submit.js';
import { Card, Page } from '../shell.js';
import { grantTable, revocations, tokenTable } from './client-tables.js';

const LIFETIMES = ['7', '30', '90', '365'].map((days) => [days, `${days} days`] as const);

async function page(c: Visit, newToken?: string): Promise<Response> {
  const { member } = c.var;
  const own = { member: member.email, at: '/clients' };
  return c.render(
    <Page
      title="Clients and tokens"
      lead="Whatever can make calls in your name. Revoking applies to the very next call."
    >
      {newToken && (
        <Card title="Your new token" help="Copy it now: it is not shown again.">
          <Copy text={newToken} />
        </Card>
      )}
      <Card title="Connected clients">
        {await grantTable(c, { ...own, empty: 'No client is connected. The home page says how to connect Claude.' })}
      </Card>
      <Card title="Personal tokens" help="For curl and scripts.">
        {await tokenTable(c, { ...own, empty: 'You have no tokens.' })}
        <Form action="/clients">
          <div class="fields">
            <Field label="What is it for?" name="name" placeholder="nightly report" required />
            <Select label="Expires after" name="days" options={LIFETIMES} value="90" />
          </div>
          {member.role === 'admin' && <Check name="admin">For the admin API and CLI, instead of the tools</Check>}
          <button type="submit">Create token</button>
        </Form>
      </Card>
    </Page>,
  );
}

export const clientsPages = new Hono<MemberEnv>()
  .get('/', (c) => page(c))
  .post(
    '/',
    submits(page, async (c, sent) => page(c, (await c.var.run(createToken, sent)).token)),
  )
  .route(
    '/',
    revocations(page, () => '/clients'),
  );
