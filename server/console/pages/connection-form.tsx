import type { Child, FC } from 'hono/jsx';
import { useRequestContext } from 'hono/jsx-renderer';
import { AUTH_STYLES } from '../../core/connection-auth.js';
import { PRESETS, presetNamed } from '../../core/presets.js';
import { Field, Fold, FormTabs, Select, TextArea } from '../forms/fields.js';
import { Form, Hidden } from '../forms/form.js';
import { sentIn } from '../forms/sent.js';
import { signingValuesOf } from './connection-values.js';

/** What the API is for, and which of its requests read. */
export const PurposeFields: FC = () => (
  <>
    <Field label="Description" name="description" help="What it is for. Claude is shown it." />
    <Fold summary="Reads, writes and OpenAPI">
      <p class="muted">GET reads and other methods write, unless these or a preset say otherwise.</p>
      <TextArea label="Also reads" name="reads" help="One a line, such as POST /api/search" />
      <TextArea label="Also writes" name="writes" help="One a line, such as GET /jobs/*/run" />
      <div class="fields">
        <Field label="GraphQL path" name="graphql" help="Queries sent there are reads." />
        <Field label="OpenAPI address" name="openapi" help="A URL or a path. Claude is shown it." />
      </div>
    </Fold>
  </>
);

const CLIENT_AUTH = [
  ['', 'The default, a Basic header'],
  ['basic', 'In a Basic header'],
  ['body', "In the request's body"],
] as const;

const OAuthFields: FC = () => (
  <>
    <div class="fields">
      <Field label="Token URL" name="tokenUrl" />
      <Field label="Authorize URL" name="authorizeUrl" help="Only for oauth-code." />
    </div>
    <div class="fields">
      <Field label="Scope" name="scope" />
      <Select label="Where the client's secret goes" name="clientAuth" options={CLIENT_AUTH} />
    </div>
    <TextArea
      label="Further parameters"
      name="parameters"
      rows={2}
      help="One name=value a line, such as an audience. No secrets."
    />
  </>
);

const AwsFields: FC = () => (
  <div class="fields">
    <Field label="Region" name="region" placeholder="eu-west-1" help="Empty takes it from the host's name." />
    <Field label="Service" name="service" placeholder="s3" help="Empty takes it from the host's name." />
  </div>
);

export const SigningFields: FC = () => (
  <>
    <Field label="How it signs in" name="auth" placeholder="bearer" help={`One of ${AUTH_STYLES}.`} />
    <Fold summary="OAuth">
      <OAuthFields />
    </Fold>
    <Fold summary="AWS">
      <AwsFields />
    </Fold>
    <Fold summary="Default headers">
      <TextArea label="Sent with every request" name="headers" help="One Name: value a line. No secrets." />
    </Fold>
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
          help={preset?.otherOrigins && `For example ${preset.otherOrigins}`}
          required
        />
      </div>
      {!preset && <SigningFields />}
      {preset && 'tokenUrl' in preset.auth && <OAuthFields />}
      {preset?.auth.type === 'aws' && <AwsFields />}
      <PurposeFields />
      {children}
      <button type="submit">Add connection</button>
    </Form>
  );
};
