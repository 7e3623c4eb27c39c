import type { FC } from 'hono/jsx';
import { useRequestContext } from 'hono/jsx-renderer';
import { listGroups } from '../../team/people/groups.js';
import { listMembers } from '../../team/people/members.js';
import { addRule } from '../../team/rules/rules.js';
import type { Visit } from '../context.js';
import { Check, Field, FormTabs, type Options, Select } from '../forms/fields.js';
import { Form, Hidden } from '../forms/form.js';
import { itemsOf, sentIn, type Values } from '../forms/sent.js';

const EFFECTS: Options = [
  ['allow', 'may'],
  ['ask', 'must approve each call'],
  ['ask-admin', "must get an admin's approval"],
  ['deny', 'may not'],
];
const KINDS = { connection: 'An API', host: 'Machines', site: 'A site' };

export async function audienceOptions({ var: { run } }: Visit): Promise<Options> {
  const [groups, members] = await Promise.all([run(listGroups), run(listMembers)]);
  return [
    ['everyone:true', 'Everyone'],
    ...groups.map(({ name }): [string, string] => [`group:${name}`, `Group ${name}`]),
    ...members.map(({ email }): [string, string] => [`member:${email}`, email]),
  ];
}

/** The fields that name a rule's audience, from one of `audienceOptions`. */
function audienceOf(option = ''): Values {
  return Object.fromEntries([option.split(/:(.*)/, 2)]);
}

/** What `rule.add` takes, from what `RuleForm` sends. */
export function ruleOf({ kind: _, audience, effect, methods, dirs, ...target }: Values): object {
  const verdict = effect === 'ask-admin' ? { effect: 'ask', adminApproval: true } : { effect };
  return { ...audienceOf(audience), ...verdict, ...target, methods: itemsOf(methods), dirs: itemsOf(dirs, /,/) };
}

export const RuleForm: FC<{ values: Values; audiences: Options; connections: string[] }> = ({
  values,
  audiences,
  connections,
}) => {
  const { _tab, kind: sentKind } = sentIn(useRequestContext());
  const asked = _tab ?? sentKind ?? values.kind;
  const kind = (['host', 'site'] as const).find((it) => (asked ? asked === it : it in values)) ?? 'connection';
  return (
    <Form action="/rules" values={values}>
      <FormTabs tabs={Object.entries(KINDS)} current={kind} action="/rules#add" />
      <Hidden fields={{ kind }} />
      <div class="fields">
        <Select label="Who" name="audience" options={audiences} />
        <Select label="Effect" name="effect" options={EFFECTS} />
        <Field
          label="For how long"
          name="for"
          placeholder="2h"
          help="Such as 30m, 2h or 7d. Empty until it is removed."
        />
      </div>
      {kind === 'connection' && (
        <div class="fields">
          <Select label="Connection" name="connection" options={connections.map((name) => [name, name])} />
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
          <Field label="Login" name="login" help="Empty opens the default login only." />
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
      <button type="submit">Add rule</button>
    </Form>
  );
};

const LEVELS: Options = [
  ['read-ask', 'Reads run, the rest asks'],
  ['read', 'Reads only'],
  ['ask', 'Anything, approving each call'],
  ['allow', 'Anything'],
];

/** Offers, in the form that adds a connection or host, the rule that opens it. */
export const FirstRule: FC<{ audiences: Options }> = ({ audiences }) => (
  <div class="fields">
    <Select label="Who may use it" name="audience" options={[['', 'Nobody yet'], ...audiences]} />
    <Select label="To do what" name="level" options={LEVELS} />
  </div>
);

/** Adds what `FirstRule` asked for, and says so. */
export async function firstRule(c: Visit, { audience, level = '' }: Values, target: object): Promise<string> {
  if (!audience) return 'Nobody can use it until a rule says so.';
  const read = { effect: 'allow', reads: true };
  const rules = level === 'read-ask' ? [read, { effect: 'ask' }] : [level === 'read' ? read : { effect: level }];
  const sentences: string[] = [];
  for (const rule of rules)
    sentences.push((await c.var.run(addRule, { ...rule, ...audienceOf(audience), ...target })).sentence);
  return `${sentences.join('. ')}.`;
}
