import { Hono } from 'hono';
import { listMembers } from '../../../team/people/members.js';
import { addRule, listRules } from '../../../team/rules/rules.js';
import type { MemberEnv, Visit } from '../../context.js';
import { submits } from '../../forms/submit.js';
import { done } from '../../notice.js';
import { Card, Page } from '../../shell.js';
import { ruleCheck } from './check.js';
import { choicesOf, NewRuleForm, ruleOf } from './form.js';
import { RuleTable } from './table.js';

/** The query prefills the form, which is how a refused call leads to a rule. A query with `tool` is the check's. */
async function page(c: Visit): Promise<Response> {
  const { run } = c.var;
  const [rules, members] = await Promise.all([run(listRules), run(listMembers)]);
  return c.render(
    <Page
      title="Rules"
      links={{ 'Add a rule': '/rules#add', 'Check a call': '/rules#check' }}
      lead="Without a rule, nothing is allowed. A deny wins, and then a timed allow. A rule for reads, a method, a path or a command beats a broader one, and between equals an ask wins."
    >
      <Card>
        <RuleTable rules={rules} at="/rules" empty="No rules yet." />
      </Card>
      <Card id="add" title="Add a rule">
        <NewRuleForm values={c.req.query('tool') ? {} : c.req.query()} choices={await choicesOf(c)} />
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
      const { sentence, warning } = await c.var.run(addRule, await ruleOf(c.var.run, { audience: '', ...sent }));
      const { kind = '', audience = '', effect = '', connection = '', host = '' } = sent;
      // The next rule is most often for the same people and the same place.
      return done(
        c,
        `/rules?${new URLSearchParams({ kind, audience, effect, connection, host })}`,
        `Added: ${sentence}.`,
        warning,
      );
    }),
  );
