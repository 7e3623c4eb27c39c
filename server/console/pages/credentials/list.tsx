import { Hono } from 'hono';
import type { Child } from 'hono/jsx';
import { addOwnConnection, removeConnection } from '../../../team/apis/connections.js';
import { removeCredential } from '../../../team/apis/credentials.js';
import { listOwnCredentials } from '../../../team/apis/own-credentials.js';
import { importSshKey, removeSshKey, showSshKey } from '../../../team/machines/ssh-keys.js';
import { removeSavedSignIn } from '../../../team/saved-sign-ins.js';
import { removeSiteLogin } from '../../../team/site-logins.js';
import { showSwitches } from '../../../team/switches.js';
import { href, type MemberEnv, type Visit } from '../../context.js';
import { Badge, Copy } from '../../display.js';
import { Fold, TextArea } from '../../forms/fields.js';
import { Action, Form } from '../../forms/form.js';
import { runAsking } from '../../forms/question.js';
import { submits } from '../../forms/submit.js';
import { List } from '../../list.js';
import { done } from '../../notice.js';
import { Card, Page } from '../../shell.js';
import { NewConnectionForm } from '../connections/form.js';
import { newConnectionIn } from '../connections/values.js';
import { savedSignInsCard, saveSiteLogin, siteLoginsCard } from './site-logins.js';

const NEW_KEY = 'Your present key goes. No machine will let you in until the new one is installed on it.';

async function sshKeyCard(c: Visit): Promise<Child> {
  const { publicKey, source } = await c.var.run(showSshKey);
  return (
    <Card
      title="Your SSH public key"
      help="Add this line to ~/.ssh/authorized_keys on each machine. The private half never leaves Reacher."
    >
      <Copy text={publicKey} />
      <Form action="/ssh-key">
        <Fold summary="Use a key of your own">
          <TextArea label="Private key, without a passphrase" name="privateKey" secret required />
          <button type="submit">Import…</button>
        </Fold>
      </Form>
      {source !== 'environment' && (
        <Action to="/ssh-key/remove" danger>
          Make a new key…
        </Action>
      )}
    </Card>
  );
}

async function page(c: Visit): Promise<Response> {
  const { ownConnections } = await c.var.run(showSwitches);
  return c.render(
    <Page
      title="Credentials"
      lead="What Reacher signs your calls with. Claude never sees them, and nobody can read them back."
    >
      <Card title="APIs">
        <List
          noun="connections"
          at="/credentials"
          rows={await c.var.run(listOwnCredentials)}
          words={({ name, base, status }) => [name, base, status]}
          empty="No API is open to you yet."
          columns={{
            Connection: ({ name, base }) => (base ? <a href={href`/credentials/${name}`}>{name}</a> : name),
            Origin: ({ base }) => base,
            Credential: ({ status }) => <Badge word={status} />,
          }}
          actions={({ name, base, isOwn, status }) =>
            !base ? (
              <Action to={href`/closed-credentials/${name}/remove`} danger>
                Delete…
              </Action>
            ) : (
              <>
                <a class={status === 'missing' ? 'button' : 'button quiet'} href={href`/credentials/${name}`}>
                  {status === 'missing' ? 'Add' : 'Manage'}
                </a>
                {isOwn && (
                  <Action to={href`/own-connections/${name}/remove`} danger>
                    Remove…
                  </Action>
                )}
              </>
            )
          }
        />
      </Card>
      {await sshKeyCard(c)}
      {await siteLoginsCard(c)}
      {await savedSignInsCard(c)}
      {ownConnections && (
        <Card
          id="add"
          title="Add a connection of your own"
          help="For a public API that the team does not have. Only you can use it."
        >
          <NewConnectionForm action="/own-connections" preset="" />
        </Card>
      )}
    </Page>,
  );
}

export const credentialsPages = new Hono<MemberEnv>()
  .get('/credentials', (c) => page(c))
  .post(
    '/closed-credentials/:connection/remove',
    submits(page, async (c) => {
      await runAsking(c, removeCredential, c.req.param(), { title: 'Delete this credential?', yes: 'Delete' });
      return done(c, '/credentials', 'Deleted.');
    }),
  )
  .post(
    '/ssh-key',
    submits(page, async (c, { privateKey }) => {
      const wording = { title: 'Replace your SSH key?', yes: 'Import', warning: NEW_KEY };
      return done(
        c,
        '/credentials',
        `Imported ${(await runAsking(c, importSshKey, { privateKey }, wording)).fingerprint}.`,
      );
    }),
  )
  .post(
    '/ssh-key/remove',
    submits(page, async (c) => {
      await runAsking(c, removeSshKey, {}, { title: 'Make a new SSH key?', yes: 'Make a new key', warning: NEW_KEY });
      return done(c, '/credentials', 'You have a new key.');
    }),
  )
  .post('/site-logins', submits(page, saveSiteLogin))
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
    submits(page, async (c) => {
      const wording = { title: 'Delete this site login?', yes: 'Delete' };
      return done(
        c,
        '/credentials',
        `Deleted ${(await runAsking(c, removeSiteLogin, c.req.param(), wording)).removed}.`,
      );
    }),
  )
  .post(
    '/own-connections',
    submits(page, async (c) => {
      const { name } = await c.var.run(addOwnConnection, newConnectionIn(c));
      return done(c, href`/credentials/${name}`, `Added ${name}.`);
    }),
  )
  .post(
    '/own-connections/:name/remove',
    submits(page, async (c) => {
      const wording = { title: 'Remove this connection?', yes: 'Remove' };
      return done(
        c,
        '/credentials',
        `Removed ${(await runAsking(c, removeConnection, c.req.param(), wording)).removed}.`,
      );
    }),
  );
