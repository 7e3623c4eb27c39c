import type { FC } from 'hono/jsx';
import { useRequestContext } from 'hono/jsx-renderer';
import type { Rule, Target } from '../../../core/rule.js';
import { listConnections } from '../../../team/apis/connections.js';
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
  return { audiences: await audienceOptions(c), connections: [...names].map((name) => [name, name]) };
}

/** What `rule.add` or `rule.edit` takes, from those of the form's fields that are given. */
export async function ruleOf(c: Visit, { kind: _, audience, effect, methods, dirs, ...rest }: Values): Promise<object> {
  const adminApproval = effect === 'ask-admin';
  return {
    ...rest,
    ...(audience !== undefined && (await audienceOf(c, audience))),
    ...(effect !== undefined && { effect: adminApproval ? 'ask' : effect, adminApproval }),
    ...(methods !== undefined && { methods: itemsOf(methods) }),
    ...(dirs !== undefined && { dirs: itemsOf(dirs, /,/) }),
  };
}

export const RuleFields: FC<{ kind: Target['kind']; choices: Choices; isTimed?: boolean }> = ({
  kind,
  choices,
  isTimed,
}) => (
  <>
    <div class="fields">
      <Select label="Who" name="audience" options={choices.audiences} typed={AUDIENCE_TYPED} />
      <Select label="Effect" name="effect" options={EFFECTS} />
      {isTimed ? (
        <Field label="Until" name="until" help="Empty until it is removed." />
      ) : (
        <Field
          label="For how long"
          name="for"
          placeholder="2h"
          help="Such as 30m, 2h or 7d. Empty until it is removed."
        />
      )}
    </div>
    {kind === 'connection' && (
      <div class="fields">
        <Select label="Connection" name="connection" options={choices.connections} />
        <Field label="Methods" name="methods" placeholder="GET, HEAD" help="Empty for all." />
        <Field
          label="Path"
          name="path"
          placeholder="/repos/*/issues/**"
          help="* is one segment, ** any number. Empty for all."
        />
      </div>
    )}
    {kind === 'host' && (
      <div class="fields">
        <Field label="Hosts" name="host" placeholder="web-* or tag:prod" required />
        <Field label="Login" name="login" help="Empty opens the default login only, but denies all." />
        <Field label="Command" name="command" placeholder="systemctl status" help="Empty for any." />
        <Field label="Directories" name="dirs" placeholder="/srv/app, /var/log" help="Empty for any." />
      </div>
    )}
    {kind !== 'site' && (
      <Check name="reads">Only reads. Add a second rule that asks, and reads run while the rest asks.</Check>
    )}
    {kind === 'host' && <Check name="sudo">Reads behind sudo too</Check>}
    {kind === 'site' && (
      <Field
        label="Site"
        name="site"
        placeholder="https://app.example.com"
        help="An origin, *.example.com, or * for any public site."
        required
      />
    )}
  </>
);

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
