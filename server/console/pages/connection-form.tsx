import type { Child, FC } from 'hono/jsx';
import type { ConnectionOptions } from '../../core/connection.js';
import { AUTH_STYLES } from '../../core/connection-auth.js';
import { ReacherError } from '../../core/errors.js';
import type { ByField } from '../../core/fields.js';
import { PRESETS, presetNamed } from '../../core/presets.js';
import type { Settings } from '../../team/apis/connection-input.js';
import { Tabs } from '../display.js';
import { Field, Form, itemsOf, TextArea } from '../forms.js';

type Values = Record<string, string | undefined>;

const CUSTOM = 'Another API';

/** The page sets `private` itself. Every other option of a connection must have its field here. */
type FormSettings = Omit<ConnectionOptions, 'private'> &
  Pick<Settings, 'origin' | 'auth' | 'tokenUrl' | 'authorizeUrl' | 'scope'>;

/** The connection's settings among what these forms send. */
export function settingsOf(sent: Values): ByField<FormSettings> {
  const {
    origin,
    auth,
    headers,
    tokenUrl,
    authorizeUrl,
    scope,
    description = null,
    openapi = null,
    graphql = null,
  } = sent;
  const pairs = itemsOf(headers, /\n/).map((line) => line.split(/:(.*)/s, 2));
  if (pairs.some((pair) => pair.length < 2))
    throw new ReacherError('invalid_input', 'Write each header as Name: value');
  const lists = {
    headers: Object.fromEntries(pairs),
    reads: itemsOf(sent.reads, /\n/),
    writes: itemsOf(sent.writes, /\n/),
  };
  return { origin, auth, tokenUrl, authorizeUrl, scope, description, openapi, graphql, ...lists };
}

/** What the API is for, and which of its requests read. */
export const PurposeFields: FC<{ values: Values }> = ({ values }) => (
  <>
    <Field
      label="Description"
      name="description"
      value={values.description}
      help="What it is for. Claude is shown it."
    />
    <details open={Boolean(values.openapi || values.graphql || values.reads || values.writes)}>
      <summary>Reads, writes and OpenAPI</summary>
      <div class="stack">
        <p class="muted">GET reads and other methods write, unless these or a preset say otherwise.</p>
        <TextArea label="Also reads" name="reads" text={values.reads} help="One a line, such as POST /api/search" />
        <TextArea label="Also writes" name="writes" text={values.writes} help="One a line, such as GET /jobs/*/run" />
        <div class="fields">
          <Field label="GraphQL path" name="graphql" value={values.graphql} help="Queries sent there are reads." />
          <Field
            label="OpenAPI address"
            name="openapi"
            value={values.openapi}
            help="A URL or a path. Claude is shown it."
          />
        </div>
      </div>
    </details>
  </>
);

export const SigningFields: FC<{ values: Values }> = ({ values }) => (
  <>
    <Field
      label="How it signs in"
      name="auth"
      value={values.auth}
      placeholder="bearer"
      help={`One of ${AUTH_STYLES}.`}
    />
    <details open={Boolean(values.headers || values.tokenUrl)}>
      <summary>Default headers and OAuth</summary>
      <div class="stack">
        <TextArea
          label="Default headers"
          name="headers"
          text={values.headers}
          help="One Name: value a line. No secrets."
        />
        <div class="fields">
          <Field label="OAuth token URL" name="tokenUrl" value={values.tokenUrl} />
          <Field label="OAuth authorize URL" name="authorizeUrl" value={values.authorizeUrl} />
          <Field label="OAuth scope" name="scope" value={values.scope} />
        </div>
      </div>
    </details>
  </>
);

/** Picks a preset by link, so that the form asks only for what that preset leaves open. */
export const NewConnectionForm: FC<{ page: string; action: string; values: Values; children?: Child }> = ({
  page,
  action,
  values,
  children,
}) => {
  const preset = presetNamed(values.preset ?? null);
  const links = Object.fromEntries(PRESETS.map(({ name, title }) => [title, `${page}?preset=${name}#add`]));
  return (
    <>
      <Tabs links={{ ...links, [CUSTOM]: `${page}?preset=#add` }} current={preset?.title ?? CUSTOM} />
      <Form action={action}>
        {preset && <input type="hidden" name="preset" value={preset.name} />}
        <div class="fields">
          <Field label="Name" name="name" value={values.name ?? preset?.name} required />
          <Field
            label="Origin"
            name="origin"
            value={values.origin ?? preset?.origin}
            placeholder="https://api.example.com"
            help={preset?.otherOrigins && `For example ${preset.otherOrigins}`}
            required
          />
        </div>
        {!preset && <SigningFields values={values} />}
        {preset && 'scope' in preset.auth && (
          <Field label="OAuth scope" name="scope" value={values.scope ?? preset.auth.scope} />
        )}
        <PurposeFields values={values} />
        {children}
        <button type="submit">Add connection</button>
      </Form>
    </>
  );
};
