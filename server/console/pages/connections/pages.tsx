import { Hono } from 'hono';
import type { z } from 'zod';
import { ReacherError } from '../../../core/errors.js';
import { addConnection, editConnection, listConnections, removeConnection } from '../../../team/apis/connections.js';
import { listCredentials } from '../../../team/apis/credentials.js';
import { listRules } from '../../../team/rules/rules.js';
import type { Read } from '../../../team/team.js';
import { href, type MemberEnv, type Visit } from '../../context.js';
import { When } from '../../display.js';
import { Action, Form } from '../../forms/form.js';
import { runAsking } from '../../forms/question.js';
import { submits } from '../../forms/submit.js';
import { List } from '../../list.js';
import { done } from '../../notice.js';
import { Card, Page } from '../../shell.js';
import { audienceOptions } from '../rules/audience.js';
import { FirstRule, firstRule } from '../rules/first.js';
import { RuleTable } from '../rules/table.js';
import { ConnectionFields, NetworkFields, NewConnectionForm } from './form.js';
import { editedConnectionIn, newConnectionIn, valuesOf } from './values.js';

async function list(c: Visit): Promise<Response> {
  return c.render(
    <Page
      title="Connections"
      links={{ 'Add a connection': '/connections#add' }}
      lead="The APIs that fetch_external can call, and how each signs its requests."
    >
      <Card>
        <List
          noun="connections"
          at="/connections"
          rows={await c.var.run(listConnections)}
          words={({ name, origin, pathPrefix, preset, member, description }) => [
            name,
            origin + pathPrefix,
            preset,
            member,
            description,
          ]}
          empty="No connections yet."
          columns={{
            Name: ({ name }) => <a href={href`/connections/${name}`}>{name}</a>,
            Origin: ({ origin, pathPrefix, warning }) => (
              <>
                {origin + pathPrefix} {warning && <span class="badge bad">address refused</span>}
              </>
            ),
            'Signs with': ({ authStyle }) => <code>{authStyle}</code>,
            From: ({ source, member, preset }) =>
              source === 'environment' ? 'the environment' : (member ?? (preset && `preset ${preset}`)),
          }}
        />
      </Card>
      <Card id="add" title="Add a connection">
        <NewConnectionForm action="/connections" preset="github">
          <FirstRule audiences={await audienceOptions(c.var.run)} />
          <NetworkFields />
        </NewConnectionForm>
      </Card>
    </Page>,
  );
}

async function connectionIn(c: Visit, read: Read = c.var.run): Promise<z.infer<typeof listConnections.output>[number]> {
  const connection = (await read(listConnections)).find(({ name }) => name === c.req.param('name'));
  if (!connection) throw new ReacherError('not_found', 'There is no such connection');
  return connection;
}

async function one(c: Visit): Promise<Response> {
  const { run } = c.var;
  const connection = await connectionIn(c);
  const { name, origin, pathPrefix, source } = connection;
  const rules = await run(listRules, { connection: name });
  const holders = (await run(listCredentials)).filter((it) => it.connection === name);
  return c.render(
    <Page title={name} lead={origin + pathPrefix}>
      {connection.warning && <p class="notice">{connection.warning}</p>}
      <Card title="Rules">
        <RuleTable rules={rules} empty="None, so nobody can use it." at={href`/connections/${name}`} />
        <p class="row">
          <a href={href`/rules?connection=${name}#add`}>Add a rule</a>·
          <a href={href`/audit?target=${name}`}>Its audit trail</a>
        </p>
      </Card>
      <Card title="Credentials">
        <List
          noun="credentials"
          at={href`/connections/${name}`}
          rows={holders}
          words={({ member }) => [member ?? 'shared']}
          empty="None is stored yet. Each member adds their own."
          columns={{ Whose: ({ member }) => member ?? 'Shared', Stored: ({ updatedAt }) => <When at={updatedAt} /> }}
        />
        <a href={href`/credentials/${name}`}>Set yours or the shared one, and test it</a>
      </Card>
      {source === 'environment' ? (
        <p class="notice">This connection comes from the environment, and is changed there.</p>
      ) : (
        <Card
          title="Settings"
          help="A new origin or way of signing deletes the stored credentials: they are sealed to the old one."
        >
          <Form action={href`/connections/${name}`} values={valuesOf(connection)}>
            <ConnectionFields />
            <button type="submit">Save</button>
          </Form>
          <Action to={href`/connections/${name}/remove`} danger>
            Remove this connection…
          </Action>
        </Card>
      )}
    </Page>,
  );
}

export const connectionsPages = new Hono<MemberEnv>()
  .get('/', (c) => list(c))
  .post(
    '/',
    submits(list, async (c, sent) => {
      const input = { ...newConnectionIn(c), private: sent.private };
      const addRules = await firstRule(c, sent);
      const { name, auth, warning } = await c.var.run(addConnection, input);
      const rules = await addRules({ connection: name });
      const notice = `Added ${name}. ${rules.notice}`;
      // The connection's own page shows the warnings.
      const needsCredential = auth.type !== 'none' && !warning && !rules.warning;
      return done(c, needsCredential ? href`/credentials/${name}` : href`/connections/${name}`, notice);
    }),
  )
  .get('/:name', (c) => one(c))
  .post(
    '/:name',
    submits(one, async (c) => {
      const question = { title: `Change where ${c.req.param('name')} goes, or how it signs?`, yes: 'Save' };
      const { name, clearedCredentials } = await runAsking(c, editConnection, c.req.param(), question, async (read) =>
        editedConnectionIn(c, await connectionIn(c, read)),
      );
      return done(
        c,
        href`/connections/${name}`,
        clearedCredentials ? `Saved. Stored credentials deleted: ${clearedCredentials}.` : 'Saved.',
      );
    }),
  )
  .post(
    '/:name/remove',
    submits(one, async (c) => {
      const { removed } = await runAsking(c, removeConnection, c.req.param(), {
        title: `Remove the connection ${c.req.param('name')}?`,
        yes: 'Remove',
        warning: 'Its settings go, and nobody can call it through Reacher.',
      });
      return done(c, '/connections', `Removed ${removed}.`);
    }),
  );
