import type { Child } from 'hono/jsx';
import { listGrants, listTokens } from '../../team/people/tokens.js';
import { href, type Visit } from '../context.js';
import { Exact, When } from '../display.js';
import { Action } from '../forms/form.js';
import { List } from '../list.js';

/** Whose they are, and the page that shows them. Its routes `grants/:id/revoke` and `tokens/:id/revoke` end one. */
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
