import type { FC } from 'hono/jsx';
import { addRule } from '../../../team/rules/rules.js';
import type { Visit } from '../../context.js';
import { type Options, Select } from '../../forms/fields.js';
import type { Values } from '../../forms/sent.js';
import { AUDIENCE_TYPED, audienceOf } from './audience.js';

interface Said {
  notice: string;
  warning?: string;
}

const LEVELS: Options = [
  ['read-ask', 'Reads run, the rest asks'],
  ['read', 'Reads only'],
  ['ask', 'Anything, approving each call'],
  ['allow', 'Anything'],
];

/** Offers, in the form that adds a connection or host, the rule that opens it. */
export const FirstRule: FC<{ audiences: Options }> = ({ audiences }) => (
  <div class="fields">
    <Select
      label="Who may use it"
      name="audience"
      options={[['', 'Nobody yet'], ...audiences]}
      typed={`${AUDIENCE_TYPED} Empty for nobody yet.`}
    />
    <Select label="To do what" name="level" options={LEVELS} />
  </div>
);

/**
 * Reads what `FirstRule` asked for, before its target is added, so that a mistake in it adds nothing.
 * The function that it returns adds the rules, and says so.
 */
export async function firstRule(
  c: Visit,
  { audience, level = '' }: Values,
): Promise<(target: object) => Promise<Said>> {
  if (!audience?.trim()) return async () => ({ notice: 'Nobody can use it until a rule says so.' });
  const who = await audienceOf(c.var.run, audience);
  const read = { effect: 'allow', reads: true };
  const rules = level === 'read-ask' ? [read, { effect: 'ask' }] : [level === 'read' ? read : { effect: level }];
  return async (target) => {
    const added = [];
    for (const rule of rules) added.push(await c.var.run(addRule, { ...rule, ...who, ...target }));
    return {
      notice: added.map(({ sentence }) => `${sentence}.`).join(' '),
      warning: added.find((it) => it.warning)?.warning,
    };
  };
}
