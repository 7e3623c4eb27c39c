import { Hono } from 'hono';
import { createToken, listGrants, listTokens, removeGrant, removeToken } from '../../team/people/tokens.js';
import { href, type MemberEnv, type Visit } from '../context.js';
import { Copy, Exact, Table, When } from '../display.js';
import { Check, Field, Select } from '../forms/fields.js';
import { Action, Form } from '../forms/form.js';
import { submits } from '../forms/submit.js';
import { done } from '../notice.js';
import { Card, Page } from '../shell.js';

const LIFETIMES = ['7', '30', '90', '365'].map((days) => [days, `${days} days`] as const);

async function page(c: Visit, newToken?: string): Promise<Response> {
  const { run, member } = c.var;
  const own = { member: member.email };
  const [grants, tokens] = await Promise.all([run(listGrants, own), run(listTokens, own)]);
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
        <Table
          rows={grants}
          empty="No client is connected. The home page says how to connect Claude."
          columns={{
            Client: ({ client }) => <Exact text={client ?? ''} />,
            Connected: ({ createdAt }) => <When at={createdAt} />,
            Expires: ({ expiresAt }) => <When at={expiresAt} />,
          }}
          actions={({ id }) => (
            <Action to={href`/clients/grants/${id}/revoke`} danger>
              Revoke
            </Action>
          )}
        />
      </Card>
      <Card title="Personal tokens" help="For curl and scripts.">
        <Table
          rows={tokens}
          empty="You have no tokens."
          columns={{
            Name: ({ name, admin, createdBy }) => (
              <>
                <Exact text={name} /> {admin && <span class="badge warn">admin API</span>}
                {createdBy !== member.email && <small>Made by the {createdBy}</small>}
              </>
            ),
            'Last used': ({ lastUsedAt }) => <When at={lastUsedAt} />,
            Expires: ({ expiresAt }) => <When at={expiresAt} />,
          }}
          actions={({ id }) => (
            <Action to={href`/clients/tokens/${id}/revoke`} danger>
              Revoke
            </Action>
          )}
        />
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

function revokes(operation: typeof removeGrant): (c: Visit) => Promise<Response> {
  return submits(page, async (c) => {
    await c.var.run(operation, c.req.param());
    return done(c, '/clients', 'Revoked.');
  });
}

export const clientsPages = new Hono<MemberEnv>()
  .get('/', (c) => page(c))
  .post(
    '/',
    submits(page, async (c, sent) => page(c, (await c.var.run(createToken, sent)).token)),
  )
  .post('/grants/:id/revoke', revokes(removeGrant))
  .post('/tokens/:id/revoke', revokes(removeToken));
