import type { Child, FC } from 'hono/jsx';
import { useRequestContext } from 'hono/jsx-renderer';
import type { ByField } from '../../../core/fields.js';
import type { Rule, Target } from '../../../core/rule.js';
import { listConnections } from '../../../team/apis/connections.js';
import { type FlatRule, TARGET_FIELDS } from '../../../team/rules/rule-input.js';
import type { Read } from '../../../team/team.js';
import type { Visit } from '../../context.js';
import { Check, Field, FormTabs, type Options, Select } from '../../forms/fields.js';
import { Form, Hidden } from '../../forms/form.js';
import { itemsOf, sentIn, type Values } from '../../forms/sent.js';
import { AUDIENCE_TYPED, audienceOf, audienceOptions } from './audience.js';

const EFFECTS: Options = [
  ['allow', 'may'],
  ['ask', 'must approve each call'],
  ['ask-admin', "must get an admin's approval"],
  ['deny', 'may not'],
];
const KINDS = { connection: 'An API', host: 'Machines', site: 'A site' };

interface Choices {
  audiences: Options;
  connections: Options;
}

/** The team's connections, and the one of the rule that is edited, which may be a member's own. */
export async function choicesOf(c: Visit, edited?: Rule): Promise<Choices> {
  const teams = (await c.var.run(listConnections)).filter(({ memberId }) => memberId === null).map(({ name }) => name);
  const names = new Set([...teams, ...(edited?.target.kind === 'connection' ? [edited.target.connection] : [])]);
  return { audiences: await audienceOptions(c.var.run), connections: [...names].map((name) => [name, name]) };
}

/** What `rule.add` or `rule.edit` takes, from those of the form's fields that are given. */
export async function ruleOf(
  read: Read,
  { kind: _, audience, effect, methods, dirs, ...rest }: Values,
): Promise<object> {
  const adminApproval = effect === 'ask-admin';
  return {
    ...rest,
    ...(audience !== undefined && (await audienceOf(read, audience))),
    ...(effect !== undefined && { effect: adminApproval ? 'ask' : effect, adminApproval }),
    ...(methods !== undefined && { methods: itemsOf(methods) }),
    ...(dirs !== undefined && { dirs: itemsOf(dirs, /,/) }),
  };
}

/** The audience's input stands for three fields, and the effect's for `adminApproval` too. */
type Inputs = ByField<Omit<FlatRule, 'member' | 'group' | 'everyone' | 'adminApproval'>, Child>;

const inputsOf = ({ connections }: Choices, isTimed = false): Inputs => ({
  effect: <Select label="Effect" name="effect" options={EFFECTS} />,
  for: !isTimed && (
    <Field label="For how long" name="for" placeholder="2h" help="Such as 2h or 7d. Empty for no end." />
  ),
  until: isTimed && <Field label="Until" name="until" help="Empty for no end." />,
  connection: (
    <Select
      label="Connection"
      name="connection"
      options={connections}
      help={connections.length === 0 && <a href="/connections#add">Add a connection first</a>}
    />
  ),
  methods: <Field label="Methods" name="methods" placeholder="GET, HEAD" help="Empty for all." />,
  path: (
    <Field
      label="Path"
      name="path"
      placeholder="/repos/*/issues/**"
      help="* is one segment, ** any number. Empty for all."
    />
  ),
  host: <Field label="Hosts" name="host" placeholder="web-* or tag:prod" required />,
  login: <Field label="Login" name="login" help="Empty allows only the default one. On a deny, it means all." />,
  command: <Field label="Command" name="command" placeholder="systemctl status" help="Empty for any." />,
  dirs: <Field label="Directories" name="dirs" placeholder="/srv/app, /var/log" help="Empty for any." />,
  site: (
    <Field
      label="Site"
      name="site"
      placeholder="https://app.example.com"
      help="An origin, *.example.com, or * for any public site."
      required
    />
  ),
  reads: <Check name="reads">Allow only reads. To have the rest ask, add a second rule.</Check>,
  sudo: <Check name="sudo">Also allow reads behind sudo</Check>,
});

export const RuleFields: FC<{ kind: Target['kind']; choices: Choices; isTimed?: boolean }> = (props) => {
  const inputs = Object.entries(inputsOf(props.choices, props.isTimed));
  const common = inputs.filter(([name]) => !Object.values(TARGET_FIELDS).some((fields) => name in fields));
  const { reads, sudo, ...target } = Object.fromEntries(inputs.filter(([name]) => name in TARGET_FIELDS[props.kind]));
  return (
    <>
      <div class="fields">
        <Select label="Who" name="audience" options={props.choices.audiences} typed={AUDIENCE_TYPED} />
        {common.map(([, input]) => input)}
      </div>
      <div class="fields">{Object.values(target)}</div>
      {reads}
      {sudo}
    </>
  );
};

export const NewRuleForm: FC<{ values: Values; choices: Choices }> = ({ values, choices }) => {
  const { _tab, kind: sentKind } = sentIn(useRequestContext());
  const asked = _tab ?? sentKind ?? values.kind;
  const kind = (['host', 'site'] as const).find((it) => (asked ? asked === it : it in values)) ?? 'connection';
  return (
    <Form action="/rules" values={values}>
      <FormTabs tabs={Object.entries(KINDS)} current={kind} action="/rules#add" />
      <Hidden fields={{ kind }} />
      <RuleFields kind={kind} choices={choices} />
      <button type="submit">Add rule</button>
    </Form>
  );
};
