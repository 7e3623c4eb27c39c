import { Hono } from 'hono';
import { ReacherError } from '../../../core/errors.js';
import { editRule } from '../../../team/rules/rule-edit.js';
import { TARGET_FIELDS, writeRule } from '../../../team/rules/rule-input.js';
import { listRules, removeRule } from '../../../team/rules/rules.js';
import type { ShownRule } from '../../../team/rules/shown.js';
import type { Read } from '../../../team/team.js';
import { href, localPath, type MemberEnv, type Visit } from '../../context.js';
import { editsIn } from '../../forms/edits.js';
import { Action, Form } from '../../forms/form.js';
import { runAsking } from '../../forms/question.js';
import type { Values } from '../../forms/sent.js';
import { submits } from '../../forms/submit.js';
import { done } from '../../notice.js';
import { Card, Page } from '../../shell.js';
import { optionOf } from './audience.js';
import { choicesOf, RuleFields, ruleOf } from './form.js';
import { RuleText } from './table.js';

function valuesOf(rule: ShownRule): Values {
  const { member: _m, group: _g, everyone: _e, adminApproval, ...fields } = writeRule(rule);
  const texts = Object.entries(fields).map(([name, value]) => [name, [value ?? ''].flat().join(', ')]);
  return {
    ...Object.fromEntries(Object.keys(TARGET_FIELDS[rule.target.kind]).map((name) => [name, ''])),
    ...Object.fromEntries(texts),
    audience: optionOf(rule.audience),
    effect: adminApproval ? 'ask-admin' : rule.effect,
    for: '',
  };
}

async function ruleIn(c: Visit, read: Read = c.var.run): Promise<ShownRule> {
  const rule = (await read(listRules)).find(({ id, source }) => id === c.req.param('id') && source === 'store');
  if (!rule) throw new ReacherError('not_found', 'There is no such rule', { hint: 'It has ended, or was removed.' });
  return rule;
}

/** The page whose list led here. */
const backOf = (c: Visit): string => localPath(c.req.query('back') ?? '/rules');

async function page(c: Visit): Promise<Response> {
  const rule = await ruleIn(c);
  const [path, back] = [href`/rules/${rule.id}`, href`?back=${backOf(c)}`];
  return c.render(
    <Page title="Edit a rule" lead="A change applies to the very next call.">
      <Card>
        <RuleText {...rule} />
        {!rule.answersOnly && (
          <Form action={path + back} values={valuesOf(rule)}>
            <RuleFields kind={rule.target.kind} choices={await choicesOf(c, rule)} isTimed={Boolean(rule.until)} />
            <div class="row">
              <button type="submit">Save</button>
              <a href={backOf(c)}>Cancel</a>
            </div>
          </Form>
        )}
        <Action to={`${path}/remove${back}`} danger>
          Remove this rule…
        </Action>
      </Card>
    </Page>,
  );
}

export const ruleEditPages = new Hono<MemberEnv>()
  .get('/:id', page)
  .post(
    '/:id',
    submits(page, async (c) => {
      const { sentence, warning } = await c.var.run(editRule, c.req.param(), {
        complete: async (read) => ruleOf(read, editsIn(c, valuesOf(await ruleIn(c, read)))),
      });
      return done(c, backOf(c), `Saved: ${sentence}.`, warning);
    }),
  )
  .post(
    '/:id/remove',
    submits(
      async (c) => (c.var.sent._cancel ? c.redirect(backOf(c), 303) : page(c)),
      async (c) => {
        await runAsking(c, removeRule, c.req.param(), { title: 'Remove this rule?', yes: 'Remove' });
        return done(c, backOf(c), 'Removed the rule.');
      },
    ),
  );
