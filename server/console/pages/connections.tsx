import { Hono } from 'hono';
import type { Connection } from '../../core/connection.js';
import { ReacherError } from '../../core/errors.js';
import { rulesOn } from '../../core/rule.js';
import { addConnection, editConnection, listConnections, removeConnection } from '../../team/apis/connections.js';
import { listCredentials } from '../../team/apis/credentials.js';
import { listRules } from '../../team/rules/rules.js';
import { href, type MemberEnv, type Visit } from '../context.js';
import { Facts, Table } from '../display.js';
import { Check, Field } from '../forms/fields.js';
import { Action, Form } from '../forms/form.js';
import { runAsking } from '../forms/question.js';
import { submits } from '../forms/submit.js';
import { done } from '../notice.js';
import { Card, Page } from '../shell.js';
import { NewConnectionForm, PurposeFields, SigningFields } from './connection-form.js';
import { editedConnectionIn, newConnectionIn, valuesOf } from './connection-values.js';
import { audienceOptions, FirstRule, firstRule } from './rule-form.js';
import { RuleTable } from './rule-table.js';

const PRIVATE = 'Let it reach private addresses. An exact origin without a preset may anyway.';

async function list(c: Visit): Promise<Response> {
  return c.render(
    <Page title="Connections" lead="The APIs that fetch_external can call, and how each signs its requests.">
      <Card>
        <Table
          rows={await c.var.run(listConnections)}
          empty="No connections yet."
          columns={{
            Name: ({ name }) => <a href={href`/connections/${name}`}>{name}</a>,
            Origin: ({ origin, pathPrefix }) => origin + pathPrefix,
            'Signs with': ({ authStyle }) => <code>{authStyle}</code>,
            From: ({ source, member, preset }) =>
              source === 'environment' ? 'the environment' : (member ?? (preset && `preset ${preset}`)),
          }}
        />
      </Card>
      <Card id="add" title="Add a connection">
        <NewConnectionForm action="/connections" preset="github">
          <FirstRule audiences={await audienceOptions(c)} />
          <Check name="private">{PRIVATE}</Check>
        </NewConnectionForm>
      </Card>
    </Page>,
  );
}

async function connectionIn(c: Visit): Promise<Connection> {
  const connection = (await c.var.run(listConnections)).find(({ name }) => name === c.req.param('name'));
  if (!connection) throw new ReacherError('not_found', 'There is no such connection');
  return connection;
}

async function one(c: Visit): Promise<Response> {
  const { run } = c.var;
  const connection = await connectionIn(c);
  const { name, origin, pathPrefix, source } = connection;
  const rules = rulesOn('connection', await run(listRules)).filter(({ target }) => target.connection === name);
  const holders = (await run(listCredentials))
    .filter((it) => it.connection === name)
    .map(({ member }) => member ?? 'shared');
  return c.render(
    <Page title={name} lead={origin + pathPrefix}>
      <Card title="Rules">
        <RuleTable rules={rules} empty="None, so nobody can use it." removable />
        <a href={href`/rules?connection=${name}#add`}>Add a rule</a>
      </Card>
      <Card title="Credentials">
        <Facts of={{ Stored: holders.join(', ') || 'None yet. Each member adds their own.' }} />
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
            <Field label="Origin" name="origin" required />
            <SigningFields />
            <PurposeFields />
            <Check name="private">{PRIVATE}</Check>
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
      const { name, auth } = await c.var.run(addConnection, input);
      const notice = await firstRule(c, sent, { connection: name });
      return done(
        c,
        auth.type === 'none' ? href`/connections/${name}` : href`/credentials/${name}`,
        `Added ${name}. ${notice}`,
      );
    }),
  )
  .get('/:name', (c) => one(c))
  .post(
    '/:name',
    submits(one, async (c) => {
      const input = editedConnectionIn(c, await connectionIn(c));
      const { name, clearedCredentials } = await runAsking(c, editConnection, input, {
        title: `Change where ${input.name} goes, or how it signs?`,
        yes: 'Save',
      });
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
