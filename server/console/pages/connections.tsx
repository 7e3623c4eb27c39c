import { Hono } from 'hono';
import { ReacherError } from '../../core/errors.js';
import { rulesOn } from '../../core/rule.js';
import { addConnection, editConnection, listConnections, removeConnection } from '../../team/apis/connections.js';
import { listCredentials } from '../../team/apis/credentials.js';
import { listRules } from '../../team/rules/rules.js';
import { href, type MemberEnv, type Visit } from '../context.js';
import { Facts, Table } from '../display.js';
import { Check, Confirm, type Failed, Field, Form, submits } from '../forms.js';
import { done } from '../notice.js';
import { Card, Page } from '../shell.js';
import { NewConnectionForm, PurposeFields, SigningFields, settingsOf } from './connection-form.js';
import { audienceOptions, FirstRule, firstRule } from './rule-form.js';
import { RuleTable } from './rule-table.js';

const PRIVATE = 'Let it reach private addresses. An exact origin without a preset may anyway.';

async function list(
  c: Visit,
  { error, sent = { preset: 'github', ...c.req.query() } }: Failed = {},
): Promise<Response> {
  return c.render(
    <Page
      title="Connections"
      lead="The APIs that fetch_external can call, and how each signs its requests."
      error={error}
    >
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
        <NewConnectionForm page="/connections" action="/connections" values={sent}>
          <FirstRule audiences={await audienceOptions(c)} values={sent} />
          <Check name="private" checked={Boolean(sent.private)}>
            {PRIVATE}
          </Check>
        </NewConnectionForm>
      </Card>
    </Page>,
  );
}

async function one(c: Visit, { error, sent }: Failed = {}): Promise<Response> {
  const { run } = c.var;
  const connection = (await run(listConnections)).find(({ name }) => name === c.req.param('name'));
  if (!connection) throw new ReacherError('not_found', 'There is no such connection');
  const { name, origin, pathPrefix, auth, authStyle, source } = connection;
  const rules = rulesOn('connection', await run(listRules)).filter(({ target }) => target.connection === name);
  const holders = (await run(listCredentials))
    .filter((it) => it.connection === name)
    .map(({ member }) => member ?? 'shared');
  const values = sent ?? {
    origin: origin + pathPrefix,
    auth: authStyle,
    description: connection.description ?? '',
    openapi: connection.openapi ?? '',
    graphql: connection.graphql ?? '',
    reads: connection.reads.join('\n'),
    writes: connection.writes.join('\n'),
    headers: Object.entries(connection.headers)
      .map((pair) => pair.join(': '))
      .join('\n'),
    ...('tokenUrl' in auth && { tokenUrl: auth.tokenUrl, scope: auth.scope }),
    ...('authorizeUrl' in auth && { authorizeUrl: auth.authorizeUrl }),
  };
  return c.render(
    <Page title={name} lead={origin + pathPrefix} error={error}>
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
          <Form action={href`/connections/${name}`}>
            <Field label="Origin" name="origin" value={values.origin} required />
            <SigningFields values={values} />
            <PurposeFields values={values} />
            <Check name="private" checked={connection.private}>
              {PRIVATE}
            </Check>
            <button type="submit">Save</button>
          </Form>
          <Confirm to={href`/connections/${name}/remove`} label="Remove this connection">
            Its rules and everyone's credentials for it go too.
          </Confirm>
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
      const input = { ...settingsOf(sent), name: sent.name, preset: sent.preset, private: sent.private };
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
    submits(one, async (c, sent) => {
      const { name, clearedCredentials } = await c.var.run(editConnection, {
        ...c.req.param(),
        ...settingsOf(sent),
        private: sent.private ?? false,
      });
      return done(
        c,
        href`/connections/${name}`,
        clearedCredentials ? `Saved. Deleted ${clearedCredentials} stored credentials.` : 'Saved.',
      );
    }),
  )
  .post(
    '/:name/remove',
    submits(one, async (c) =>
      done(c, '/connections', `Removed ${(await c.var.run(removeConnection, c.req.param())).removed}.`),
    ),
  );
