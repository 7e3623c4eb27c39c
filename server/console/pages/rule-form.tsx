import type { FC } from 'hono/jsx';
import { listGroups } from '../../team/people/groups.js';
import { listMembers } from '../../team/people/members.js';
import { addRule } from '../../team/rules/rules.js';
import type { Visit } from '../context.js';
import { Tabs } from '../display.js';
import { Check, Field, Form, itemsOf, Select } from '../forms.js';

type Options = [string, string][];
type Values = Record<string, string | undefined>;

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
export function ruleOf({ audience, effect, methods, dirs, ...target }: Values): object {
  const verdict = effect === 'ask-admin' ? { effect: 'ask', adminApproval: true } : { effect };
  return { ...audienceOf(audience), ...verdict, ...target, methods: itemsOf(methods), dirs: itemsOf(dirs, /,/) };
}

export const RuleForm: FC<{ values: Values; audiences: Options; connections: string[] }> = ({
  values,
  audiences,
  connections,
}) => {
  const kind = (['host', 'site'] as const).find((it) => values.kind === it || it in values) ?? 'connection';
  const tabTo = (to: string): string =>
    `/rules?${new URLSearchParams({ kind: to, audience: values.audience ?? '' })}#add`;
  return (
    <>
      <Tabs
        links={Object.fromEntries(Object.entries(KINDS).map(([to, label]) => [label, tabTo(to)]))}
        current={KINDS[kind]}
      />
      <Form action="/rules">
        <div class="fields">
          <Select label="Who" name="audience" options={audiences} value={values.audience} />
          <Select label="Effect" name="effect" options={EFFECTS} value={values.effect} />
          <Field
            label="For how long"
            name="for"
            value={values.for}
            placeholder="2h"
            help="Such as 30m, 2h or 7d. Empty until it is removed."
          />
        </div>
        {kind === 'connection' && (
          <div class="fields">
            <Select
              label="Connection"
              name="connection"
              options={connections.map((name) => [name, name])}
              value={values.connection}
            />
            <Field
              label="Methods"
              name="methods"
              value={values.methods}
              placeholder="GET, HEAD"
              help="Empty for all."
            />
            <Field
              label="Path"
              name="path"
              value={values.path}
              placeholder="/repos/*/issues/**"
              help="* is one segment, ** any number. Empty for all."
            />
          </div>
        )}
        {kind === 'host' && (
          <div class="fields">
            <Field label="Hosts" name="host" value={values.host} placeholder="web-* or tag:prod" required />
            <Field label="Login" name="login" value={values.login} help="Empty opens the default login only." />
            <Field
              label="Command"
              name="command"
              value={values.command}
              placeholder="systemctl status"
              help="Empty for any."
            />
            <Field
              label="Directories"
              name="dirs"
              value={values.dirs}
              placeholder="/srv/app, /var/log"
              help="Empty for any."
            />
          </div>
        )}
        {kind !== 'site' && (
          <Check name="reads" checked={Boolean(values.reads)}>
            Only reads. Add a second rule that asks, and reads run while the rest asks.
          </Check>
        )}
        {kind === 'host' && (
          <Check name="sudo" checked={Boolean(values.sudo)}>
            Reads behind sudo too
          </Check>
        )}
        {kind === 'site' && (
          <Field
            label="Site"
            name="site"
            value={values.site}
            placeholder="https://app.example.com"
            help="An origin, *.example.com, or * for any public site."
            required
          />
        )}
        <button type="submit">Add rule</button>
      </Form>
    </>
  );
};

const LEVELS: Options = [
  ['read-ask', 'Reads run, the rest asks'],
  ['read', 'Reads only'],
  ['ask', 'Anything, approving each call'],
  ['allow', 'Anything'],
];

/** Offers, in the form that adds a connection or host, the rule that opens it. */
export const FirstRule: FC<{ audiences: Options; values: Values }> = ({ audiences, values }) => (
  <div class="fields">
    <Select
      label="Who may use it"
      name="audience"
      options={[['', 'Nobody yet'], ...audiences]}
      value={values.audience}
    />
    <Select label="To do what" name="level" options={LEVELS} value={values.level} />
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
