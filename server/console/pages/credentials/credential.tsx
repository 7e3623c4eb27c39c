import { Hono } from 'hono';
import type { FC } from 'hono/jsx';
import type { z } from 'zod';
import { ReacherError } from '../../../core/errors.js';
import { TESTED_WITH } from '../../../core/ports/http.js';
import { beginConnect, finishConnect } from '../../../team/apis/connect.js';
import { testConnection } from '../../../team/apis/connection-test.js';
import { describeCredential, removeCredential, setCredential } from '../../../team/apis/credentials.js';
import type { Read } from '../../../team/team.js';
import { href, type MemberEnv, type Visit } from '../../context.js';
import { Badge, Copy, Exact } from '../../display.js';
import { Field } from '../../forms/fields.js';
import { Action, Form, Hidden } from '../../forms/form.js';
import { plainly } from '../../forms/mistakes.js';
import { runAsking } from '../../forms/question.js';
import { keepTyped, submits } from '../../forms/submit.js';
import { done } from '../../notice.js';
import { Card, Page } from '../../shell.js';

type Described = z.infer<typeof describeCredential.output>;
type Tested = z.infer<typeof testConnection.output>;

const FIELD = 'field:';
const pathOf = (connection: string): string => href`/credentials/${connection}`;

const SecretForm: FC<{ credential: Described; shared: boolean }> = ({
  credential: { connection, base, fields, stored },
  shared,
}) => (
  <Form action={pathOf(connection)} name={shared ? 'shared' : 'own'}>
    <Hidden fields={{ shared: String(shared), _base: base }} />
    <div class="fields">
      {fields.map(({ name, label, secret, optional }) => (
        <Field
          label={optional ? `${label} (optional)` : label}
          name={FIELD + name}
          type={secret ? 'password' : 'text'}
          autocomplete="off"
          required={!optional}
        />
      ))}
    </div>
    <button type="submit">{stored[shared ? 'shared' : 'own'] ? 'Replace' : 'Save'}</button>
  </Form>
);

const Holding: FC<{ credential: Described; shared: boolean }> = ({ credential: { connection, stored }, shared }) =>
  stored[shared ? 'shared' : 'own'] ? (
    <div class="row">
      <Badge word="stored" />
      <span class="muted">It cannot be read back.</span>
      <Action to={`${pathOf(connection)}/remove`} fields={{ shared: String(shared) }} danger>
        Delete…
      </Action>
    </div>
  ) : null;

const TestResult: FC<Tested> = ({ ok, request, credential, status, warning, error, hint }) => {
  const how = credential === 'own' ? 'with your own credential' : TESTED_WITH[credential];
  const answered = `${request} answered ${status} ${how}.`;
  const passed = warning ? `${answered} ${warning}` : `It works: ${answered}`;
  return (
    <p class={ok ? (warning ? 'notice' : 'notice good') : 'notice bad'} role="status">
      <Exact text={ok ? passed : `${request} failed ${how}: ${plainly(error ?? '', hint)}`} />
    </p>
  );
};

async function page(c: Visit, tested?: Tested): Promise<Response> {
  const credential = await c.var.run(describeCredential, c.req.param());
  const { connection, base, connect, help, helpUrl, redirectUri, stored } = credential;
  const needed = credential.fields.length > 0;
  const standIn = stored.environment ? 'the one from the environment' : stored.shared && !connect && 'the shared one';
  return c.render(
    <Page title={`Credential for ${connection}`} lead={`Sealed, sent only to ${base}, and never shown to Claude.`}>
      {tested && <TestResult {...tested} />}
      {needed && (
        <Card title="Yours" help={!stored.own && standIn && `Without one of your own, you use ${standIn}.`}>
          <Holding credential={credential} shared={false} />
          {help && !connect && (
            <p>
              {help} {helpUrl && <a href={helpUrl}>Get one</a>}
            </p>
          )}
          {connect && !stored.shared ? (
            <p class="notice">
              An admin must first store the team's OAuth app. You can then connect your account here.
            </p>
          ) : connect ? (
            <Form action={`${pathOf(connection)}/connect`} repeatable>
              <button type="submit">{stored.own ? 'Reconnect' : 'Connect'}</button>
            </Form>
          ) : (
            <SecretForm credential={credential} shared={false} />
          )}
        </Card>
      )}
      <Card title="Test" help="Sends one harmless request as you, under your rules.">
        <Form action={`${pathOf(connection)}/test`} repeatable>
          <Field label="Path to GET (optional)" name="path" placeholder="the preset's own check, or /" />
          <div class="row">
            <button type="submit" class="quiet">
              Test
            </button>
            {stored.shared && !connect && c.var.member.role === 'admin' && (
              <button type="submit" class="quiet" name="shared" value="true">
                Test the shared one
              </button>
            )}
          </div>
        </Form>
      </Card>
      {needed && c.var.member.role === 'admin' && (
        <Card
          title={connect ? "The team's OAuth app" : 'Shared'}
          help={connect ? help : 'For every member who has a rule for it but no credential of their own.'}
        >
          {redirectUri && (
            <div class="stack">
              <p>Register this redirect URI with the app:</p>
              <Copy text={redirectUri} />
            </div>
          )}
          <Holding credential={credential} shared />
          <SecretForm credential={credential} shared />
        </Card>
      )}
    </Page>,
  );
}

/** Whatever the provider answered, the member lands where they can press Connect again. */
async function returnFromProvider(c: Visit): Promise<Response> {
  try {
    return done(c, pathOf((await c.var.run(finishConnect, c.req.query())).connection), 'Connected.');
  } catch (error) {
    if (!(error instanceof ReacherError)) throw error;
    const { connection } = error.fields;
    return done(
      c,
      typeof connection === 'string' ? pathOf(connection) : '/credentials',
      '',
      plainly(error.message, error.hint),
    );
  }
}

/** A secret is typed for the address that its page named, and must not be sealed to one that it did not. */
async function refuseIfMoved(c: Visit, read: Read): Promise<object> {
  const { connection, base } = await read(describeCredential, c.req.param());
  if ((c.var.sent._base ?? base) === base) return {};
  throw new ReacherError('conflict', `Since you opened this page, ${connection} has moved to ${base}`, {
    hint: 'Nothing was stored. Enter the credential again if it may go there.',
  });
}

export const credentialPages = new Hono<MemberEnv>()
  .get('/connect/callback', returnFromProvider)
  .get('/credentials/:connection', (c) => page(c))
  .post(
    '/credentials/:connection',
    submits(page, async (c, { shared, ...sent }) => {
      const fields = Object.fromEntries(Object.entries(sent).map(([name, value]) => [name.slice(FIELD.length), value]));
      const { connection, warning } = await c.var.run(
        setCredential,
        { ...c.req.param(), shared, fields },
        { complete: (read) => refuseIfMoved(c, read) },
      );
      return done(c, pathOf(connection), 'Stored. Press Test to try it.', warning);
    }),
  )
  .post(
    '/credentials/:connection/remove',
    submits(page, async (c, { shared }) => {
      const { removed } = await runAsking(
        c,
        removeCredential,
        { ...c.req.param(), shared },
        {
          title: 'Delete this credential?',
          yes: 'Delete',
          warning: shared === 'true' ? 'Calls will fail for every member who relies on it.' : undefined,
        },
      );
      return done(c, pathOf(removed), 'Deleted.');
    }),
  )
  .post(
    '/credentials/:connection/connect',
    submits(page, async (c) => c.redirect((await c.var.run(beginConnect, c.req.param())).url, 303)),
  )
  .post(
    '/credentials/:connection/test',
    submits(page, async (c, { path, shared }) => {
      keepTyped(c);
      return page(c, await c.var.run(testConnection, { name: c.req.param('connection'), path, shared }));
    }),
  );
