import type { Child, FC } from 'hono/jsx';
import { useRequestContext } from 'hono/jsx-renderer';
import { AUTH_STYLES } from '../../../core/connection-auth.js';
import type { ByField } from '../../../core/fields.js';
import { PRESETS, presetNamed } from '../../../core/presets.js';
import type { Settings } from '../../../team/apis/connection-input.js';
import { Check, Field, Fold, FormTabs, Select, TextArea } from '../../forms/fields.js';
import { Form, Hidden } from '../../forms/form.js';
import { sentIn } from '../../forms/sent.js';
import { signingValuesOf } from './values.js';

const CLIENT_AUTH = [
  ['', 'The default, a Basic header'],
  ['basic', 'In a Basic header'],
  ['body', "In the request's body"],
] as const;

const ADDRESS = { origin: <Field label="Origin" name="origin" required /> };
const SIGNING = {
  auth: <Field label="How it signs in" name="auth" placeholder="bearer" help={`One of ${AUTH_STYLES}.`} />,
};
const OAUTH = {
  tokenUrl: <Field label="Token URL" name="tokenUrl" />,
  authorizeUrl: <Field label="Authorize URL" name="authorizeUrl" help="Only for oauth-code." />,
  scope: <Field label="Scope" name="scope" />,
  clientAuth: <Select label="Where the client's secret goes" name="clientAuth" options={CLIENT_AUTH} />,
  parameters: (
    <TextArea
      label="Further parameters"
      name="parameters"
      rows={2}
      help="One name=value a line, such as an audience. No secrets."
    />
  ),
};
const AWS = {
  region: <Field label="Region" name="region" placeholder="eu-west-1" help="Empty takes it from the host's name." />,
  service: <Field label="Service" name="service" placeholder="s3" help="Empty takes it from the host's name." />,
};
const HEADERS = {
  headers: <TextArea label="Sent with every request" name="headers" help="One Name: value a line. No secrets." />,
};
const PURPOSE = {
  description: <Field label="Description" name="description" help="What it is for. Claude is shown it." />,
};
const EFFECTS = {
  reads: <TextArea label="Also reads" name="reads" help="One a line, such as POST /api/search" />,
  writes: <TextArea label="Also writes" name="writes" help="One a line, such as GET /jobs/*/run" />,
  graphql: <Field label="GraphQL path" name="graphql" help="Queries sent there are reads." />,
  openapi: <Field label="OpenAPI address" name="openapi" help="A URL or a path. Claude is shown it." />,
};
const NETWORK = {
  via: (
    <Field
      label="Reached through"
      name="via"
      help="A host's name, to dial it from there. 127.0.0.1 is then that host."
    />
  ),
  private: <Check name="private">Let it reach private addresses. Only a preset or a wildcard origin needs this.</Check>,
};

// A setting that has no input in one of these groups fails to compile.
({
  ...ADDRESS,
  ...SIGNING,
  ...OAUTH,
  ...AWS,
  ...HEADERS,
  ...PURPOSE,
  ...EFFECTS,
  ...NETWORK,
}) satisfies ByField<Settings>;

const Inputs: FC<{ of: Record<string, Child> }> = ({ of }) => <div class="fields pairs">{Object.values(of)}</div>;

const SigningFields: FC = () => (
  <>
    <Inputs of={SIGNING} />
    <Fold summary="OAuth">
      <Inputs of={OAUTH} />
    </Fold>
    <Fold summary="AWS">
      <Inputs of={AWS} />
    </Fold>
    <Fold summary="Default headers">
      <Inputs of={HEADERS} />
    </Fold>
  </>
);

const PurposeFields: FC = () => (
  <>
    <Inputs of={PURPOSE} />
    <Fold summary="Reads, writes and OpenAPI">
      <p class="muted">GET reads and other methods write, unless these or a preset say otherwise.</p>
      <Inputs of={EFFECTS} />
    </Fold>
  </>
);

/** Only the team's connections have these. */
export const NetworkFields: FC = () => <>{Object.values(NETWORK)}</>;

export const ConnectionFields: FC = () => (
  <>
    <Inputs of={ADDRESS} />
    <SigningFields />
    <PurposeFields />
    <NetworkFields />
  </>
);

const TABS = [...PRESETS.map(({ name, title }) => [name, title] as const), ['', 'Another API'] as const];

/** Asks only for what the chosen preset leaves open. `preset` is the tab that it opens on. */
export const NewConnectionForm: FC<{ action: string; preset: string; children?: Child }> = (props) => {
  const c = useRequestContext();
  const { action, children } = props;
  const sent = c.req.method === 'POST' && c.req.path === action ? sentIn(c) : undefined;
  const asked = c.req.query();
  const preset = presetNamed(sent ? (sent._tab ?? sent.preset ?? '') : (asked.preset ?? props.preset));
  const values = {
    audience: asked.audience,
    name: asked.name ?? preset?.name ?? '',
    origin: asked.origin ?? preset?.origin ?? '',
    ...(preset && signingValuesOf(preset.auth)),
  };
  return (
    <Form action={action} values={values}>
      <FormTabs tabs={TABS} current={preset?.name ?? ''} action={`${action}#add`} />
      <Hidden fields={{ preset: preset?.name }} />
      <div class="fields">
        <Field label="Name" name="name" required />
        <Field
          label="Origin"
          name="origin"
          placeholder="https://api.example.com"
          help={preset?.otherOrigins && `${preset.origin ? 'Or another, such as' : 'Such as'} ${preset.otherOrigins}`}
          required
        />
      </div>
      {!preset && <SigningFields />}
      {preset && 'tokenUrl' in preset.auth && <Inputs of={OAUTH} />}
      {preset?.auth.type === 'aws' && <Inputs of={AWS} />}
      <PurposeFields />
      {children}
      <button type="submit">Add connection</button>
    </Form>
  );
};
