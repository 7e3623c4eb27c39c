import { Hono } from 'hono';
import { listConnections } from '../../team/apis/connections.js';
import { listMembers } from '../../team/people/members.js';
import { addRule, listRules, removeRule, type ShownRule } from '../../team/rules/rules.js';
import type { MemberEnv, Visit } from '../context.js';
import { Field } from '../forms/fields.js';
import { runAsking } from '../forms/question.js';
import { submits } from '../forms/submit.js';
import { done } from '../notice.js';
import { Card, Page } from '../shell.js';
import { ruleCheck } from './rule-check.js';
import { audienceOptions, RuleForm, ruleOf } from './rule-form.js';
import { RuleTable } from './rule-table.js';

const MAX_SHOWN = 200;
const FILTER_FROM = 15;

/** Rules that do not work come first, and then the timed ones. */
const urgencyOf = ({ problem, until }: ShownRule): number => (problem ? 2 : Number(Boolean(until)));

/** The query prefills the form, which is how a refused call leads to a rule. */
async function page(c: Visit): Promise<Response> {
  const { run } = c.var;
  const [rules, connections, members] = await Promise.all([run(listRules), run(listConnections), run(listMembers)]);
  const filter = c.req.query('filter')?.trim() ?? '';
  const found = rules
    .filter(({ sentence }) => sentence.toLowerCase().includes(filter.toLowerCase()))
    .sort((a, b) => urgencyOf(b) - urgencyOf(a));
  const teams = connections.filter(({ memberId }) => memberId === null).map(({ name }) => name);
  return c.render(
    <Page
      title="Rules"
      lead="A deny wins; then a timed allow; then a rule for reads or with a method, path or command; then an ask. Without a rule, nothing is allowed."
    >
      <Card>
        {rules.length > FILTER_FROM && (
          <form action="/rules">
            <Field label="Find a rule" type="search" name="filter" value={filter} />
          </form>
        )}
        <RuleTable
          rules={found.slice(0, MAX_SHOWN)}
          empty={filter ? 'No rule has those words.' : 'No rules yet.'}
          removable
        />
        {found.length > MAX_SHOWN && <p class="muted">{`The first ${MAX_SHOWN} of ${found.length}.`}</p>}
      </Card>
      <Card id="add" title="Add a rule">
        <RuleForm values={c.req.query()} audiences={await audienceOptions(c)} connections={teams} />
      </Card>
      {
        await ruleCheck(
          c,
          '/rules',
          members.map(({ email }) => email),
        )
      }
    </Page>,
  );
}

export const rulesPages = new Hono<MemberEnv>()
  .get('/', (c) => page(c))
  .post(
    '/',
    submits(page, async (c, sent) => {
      const { sentence } = await c.var.run(addRule, ruleOf(sent));
      const { kind = '', audience = '', effect = '', connection = '', host = '' } = sent;
      // The next rule is most often for the same people and the same place.
      return done(
        c,
        `/rules?${new URLSearchParams({ kind, audience, effect, connection, host })}`,
        `Added: ${sentence}.`,
      );
    }),
  )
  .post(
    '/:id/remove',
    submits(page, async (c) => {
      await runAsking(c, removeRule, c.req.param(), { title: 'Remove this rule?', yes: 'Remove' });
      return done(c, '/rules', 'Removed the rule.');
    }),
  );
