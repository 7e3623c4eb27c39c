import { Hono } from 'hono';
import type { Child } from 'hono/jsx';
import type { z } from 'zod';
import { addOwnConnection, listConnections, removeConnection } from '../../team/apis/connections.js';
import { describeCredential } from '../../team/apis/credentials.js';
import { importSshKey, removeSshKey, showSshKey } from '../../team/machines/ssh-keys.js';
import { removeSavedSignIn } from '../../team/saved-sign-ins.js';
import { removeSiteLogin } from '../../team/site-logins.js';
import { showSwitches } from '../../team/switches.js';
import { href, type MemberEnv, type Visit } from '../context.js';
import { Badge, Copy, Table } from '../display.js';
import { Action, Confirm, type Failed, Form, submits, TextArea } from '../forms.js';
import { done } from '../notice.js';
import { Card, Page } from '../shell.js';
import { NewConnectionForm, settingsOf } from './connection-form.js';
import { savedSignInsCard, saveSiteLogin, siteLoginsCard } from './site-logins.js';

type ListedConnection = z.infer<typeof listConnections.output>[number];

/** The connections that the member may use, each with the credential that would sign their request. */
export async function ownCredentials({
  var: { run, member },
}: Visit): Promise<(ListedConnection & { status: string })[]> {
  const connections = (await run(listConnections)).filter(
    ({ memberId }) => memberId === null || memberId === member.id,
  );
  const statusOf = async ({ name, auth, source, usable }: ListedConnection): Promise<string> => {
    if (!usable) return 'switched off';
    const { stored, connect } = await run(describeCredential, { connection: name });
    if (stored.own) return 'yours';
    if (stored.environment) return 'environment';
    if (stored.shared && !connect) return 'shared';
    return auth.type === 'none' || source === 'environment' ? 'optional' : 'missing';
  };
  const withStatus = [];
  for (const connection of connections) withStatus.push({ ...connection, status: await statusOf(connection) });
  return withStatus;
}

async function sshKeyCard(c: Visit): Promise<Child> {
  const { publicKey, source } = await c.var.run(showSshKey);
  return (
    <Card
      title="Your SSH public key"
      help="Add this line to ~/.ssh/authorized_keys on each machine. The private half never leaves Reacher."
    >
      <Copy text={publicKey} />
      <details>
        <summary>Use a key of your own…</summary>
        <Form action="/ssh-key">
          <TextArea label="Private key, without a passphrase" name="privateKey" required />
          <button type="submit">Import</button>
        </Form>
      </details>
      {source !== 'environment' && (
        <Confirm to="/ssh-key/remove" label="Make a new key">
          No machine will let you in until the new key is installed on it.
        </Confirm>
      )}
    </Card>
  );
}

async function page(c: Visit, { error, sent = c.req.query() }: Failed = {}): Promise<Response> {
  const { ownConnections } = await c.var.run(showSwitches);
  return c.render(
    <Page
      title="Credentials"
      lead="What Reacher signs your calls with. Claude never sees them, and nobody can read them back."
      error={error}
    >
      <Card title="APIs">
        <Table
          rows={await ownCredentials(c)}
          empty="No API is open to you yet."
          columns={{
            ListedConnection: ({ name }) => <a href={href`/credentials/${name}`}>{name}</a>,
            Origin: ({ origin, pathPrefix }) => origin + pathPrefix,
            Credential: ({ status }) => <Badge word={status} />,
          }}
          actions={({ name, memberId, status }) => (
            <>
              <a class={status === 'missing' ? 'button' : 'button quiet'} href={href`/credentials/${name}`}>
                {status === 'missing' ? 'Add' : 'Manage'}
              </a>
              {memberId && (
                <Action to={href`/own-connections/${name}/remove`} danger>
                  Remove
                </Action>
              )}
            </>
          )}
        />
      </Card>
      {await sshKeyCard(c)}
      {await siteLoginsCard(c, sent)}
      {await savedSignInsCard(c)}
      {ownConnections && (
        <Card
          id="add"
          title="Add a connection of your own"
          help="For a public API that the team does not have. Only you can use it."
        >
          <NewConnectionForm page="/credentials" action="/own-connections" values={sent} />
        </Card>
      )}
    </Page>,
  );
}

export const credentialsPages = new Hono<MemberEnv>()
  .get('/credentials', (c) => page(c))
  .post(
    '/ssh-key',
    submits(page, async (c, { privateKey }) =>
      done(c, '/credentials', `Imported ${(await c.var.run(importSshKey, { privateKey })).fingerprint}.`),
    ),
  )
  .post(
    '/ssh-key/remove',
    submits(page, async (c) => {
      await c.var.run(removeSshKey);
      return done(c, '/credentials', 'You have a new key.');
    }),
  )
  .post(
    '/site-logins',
    submits(page, async (c, sent) => done(c, '/credentials', await saveSiteLogin(c, sent))),
  )
  .post(
    '/saved-sign-ins/remove',
    submits(page, async (c, { site, session }) =>
      done(
        c,
        '/credentials',
        `Forgot the sign-in at ${(await c.var.run(removeSavedSignIn, { site, session })).removed}.`,
      ),
    ),
  )
  .post(
    '/site-logins/:name/remove',
    submits(page, async (c) =>
      done(c, '/credentials', `Deleted ${(await c.var.run(removeSiteLogin, c.req.param())).removed}.`),
    ),
  )
  .post(
    '/own-connections',
    submits(page, async (c, sent) => {
      const { name } = await c.var.run(addOwnConnection, { ...settingsOf(sent), name: sent.name, preset: sent.preset });
      return done(c, href`/credentials/${name}`, `Added ${name}.`);
    }),
  )
  .post(
    '/own-connections/:name/remove',
    submits(page, async (c) =>
      done(c, '/credentials', `Removed ${(await c.var.run(removeConnection, c.req.param())).removed}.`),
    ),
  );
