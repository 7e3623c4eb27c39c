import { Hono } from 'hono';
import { endOwnRule, listRules } from '../../team/rules/rules.js';
import type { MemberEnv } from '../context.js';
import { done } from '../notice.js';
import { Card, Page } from '../shell.js';
import { ruleCheck } from './rules/check.js';
import { RuleTable } from './rules/table.js';

export const accessPages = new Hono<MemberEnv>()
  .get('/', async (c) =>
    c.render(
      <Page
        title="What you can reach"
        lead="The rules that name you. Claude cannot change them, and whatever they leave out is refused."
      >
        <Card>
          <RuleTable
            rules={await c.var.run(listRules, { member: c.var.member.email })}
            empty="No rule names you yet. An admin adds them."
            at="/access"
            own
          />
        </Card>
        {await ruleCheck(c, '/access')}
      </Page>,
    ),
  )
  .post('/:id/end', async (c) => {
    await c.var.run(endOwnRule, c.req.param());
    return done(c, '/access', 'Ended. Such calls ask again.');
  });
