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
export function settingsOf({ origin, auth, headers, tokenUrl, authorizeUrl, scope }: Values): ByField<FormSettings> {
  const pairs = itemsOf(headers, /\n/).map((line) => line.split(/:(.*)/s, 2));
  if (pairs.some((pair) => pair.length < 2))
    throw new ReacherError('invalid_input', 'Write each header as Name: value');
  return { origin, auth, tokenUrl, authorizeUrl, scope, headers: Object.fromEntries(pairs) };
}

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
        {children}
        <button type="submit">Add connection</button>
      </Form>
    </>
  );
};
