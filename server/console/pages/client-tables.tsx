import { Hono } from 'hono';
import type { Child } from 'hono/jsx';
import { listGrants, listTokens, removeGrant, removeToken } from '../../team/people/tokens.js';
import { href, type MemberEnv, type Visit } from '../context.js';
import { Exact, When } from '../display.js';
import { Action } from '../forms/form.js';
import { submits } from '../forms/submit.js';
import { List } from '../list.js';
import { done } from '../notice.js';

/** Whose they are, and the page that shows them. It needs the routes of `revocations`. */
interface Holder {
  member: string;
  at: string;
  empty: string;
}

export async function grantTable(c: Visit, { member, at, empty }: Holder): Promise<Child> {
  return (
    <List
      noun="clients"
      at={at}
      rows={await c.var.run(listGrants, { member })}
      words={({ client }) => [client]}
      empty={empty}
      columns={{
        Client: ({ client }) => <Exact text={client ?? ''} />,
        Connected: ({ createdAt }) => <When at={createdAt} />,
        'Last used': ({ lastUsedAt }) => <When at={lastUsedAt} never="not recorded" />,
        Expires: ({ expiresAt }) => <When at={expiresAt} />,
      }}
      actions={({ id }) => (
        <Action to={at + href`/grants/${id}/revoke`} danger>
          Revoke
        </Action>
      )}
    />
  );
}

export async function tokenTable(c: Visit, { member, at, empty }: Holder): Promise<Child> {
  return (
    <List
      noun="tokens"
      at={at}
      rows={await c.var.run(listTokens, { member })}
      words={({ name, admin }) => [name, admin ? 'admin API' : '']}
      empty={empty}
      columns={{
        Name: ({ name, admin, createdBy }) => (
          <>
            <Exact text={name} /> {admin && <span class="badge warn">admin API</span>}
            {createdBy !== member && <small>Made by the {createdBy}</small>}
          </>
        ),
        Made: ({ createdAt }) => <When at={createdAt} />,
        'Last used': ({ lastUsedAt }) => <When at={lastUsedAt} />,
        Expires: ({ expiresAt }) => <When at={expiresAt} />,
      }}
      actions={({ id }) => (
        <Action to={at + href`/tokens/${id}/revoke`} danger>
          Revoke
        </Action>
      )}
    />
  );
}

/** The routes of both tables' Revoke buttons. */
export function revocations(page: (c: Visit) => Promise<Response>, pathOf: (c: Visit) => string): Hono<MemberEnv> {
  const revokes = (operation: typeof removeGrant): ((c: Visit) => Promise<Response>) =>
    submits(page, async (c) => {
      await c.var.run(operation, c.req.param());
      return done(c, pathOf(c), 'Revoked.');
    });
  return new Hono<MemberEnv>()
    .post('/grants/:id/revoke', revokes(removeGrant))
    .post('/tokens/:id/revoke', revokes(removeToken));
}
