import { Hono } from 'hono';
import { ReacherError } from '../../core/errors.js';
import { editMember, listMembers, removeMember, resetMember } from '../../team/people/members.js';
import { listRules } from '../../team/rules/rules.js';
import { href, type MemberEnv, type Visit } from '../context.js';
import { Badge, Copy } from '../display.js';
import { Action, Confirm, type Failed, Field, Form, itemsOf, Select, submits } from '../forms.js';
import { done } from '../notice.js';
import { Card, Page } from '../shell.js';
import { ROLE_OPTIONS } from './members.js';
import { RuleTable } from './rule-table.js';

async function page(c: Visit, { error }: Failed = {}, link?: string): Promise<Response> {
  const member = (await c.var.run(listMembers)).find(({ email }) => email === c.req.param('email'));
  if (!member) throw new ReacherError('not_found', 'There is no such member');
  const { email, status } = member;
  const path = href`/members/${email}`;
  const disabled = status === 'disabled';
  return c.render(
    <Page title={email} lead={<Badge word={status} />} error={error}>
      {link && (
        <Card title="Send them this link" help="It works once, and is not shown again.">
          <Copy text={link} />
        </Card>
      )}
      <Card title="Role and groups">
        <Form action={path}>
          <div class="fields">
            <Select label="Role" name="role" options={ROLE_OPTIONS} value={member.role} />
            <Field label="Groups" name="groups" value={member.groups.join(', ')} />
          </div>
          <button type="submit">Save</button>
        </Form>
      </Card>
      <Card title="Rules that name them">
        <RuleTable rules={await c.var.run(listRules, { member: email })} empty="None, so they can reach nothing." />
        <p class="row">
          <a href={href`/rules?audience=${`member:${email}`}#add`}>Add a rule</a>·
          <a href={href`/audit?member=${email}`}>Their audit trail</a>
        </p>
      </Card>
      <Card title="Access">
        <div class="row">
          <Action to={path} fields={{ disabled: String(!disabled) }} danger={!disabled}>
            {disabled ? 'Enable' : 'Disable'}
          </Action>
          <span class="muted">Disabling ends their sessions, clients, tokens, jobs and browsers at once.</span>
        </div>
        {email !== c.var.member.email && !member.owner && (
          <Confirm
            to={`${path}/reset`}
            label={status === 'invited' ? 'Make a new invite link' : 'Reset their password'}
          >
            Whoever holds the link can sign in as them, so their own credentials are cleared first, and their own notes
            are closed until they are released on the server.
          </Confirm>
        )}
        <Confirm to={`${path}/remove`} label="Remove from the team">
          Their credentials, tokens, rules and own notes go. Their audit rows stay.
        </Confirm>
      </Card>
    </Page>,
  );
}

export const memberPages = new Hono<MemberEnv>()
  .get('/:email', (c) => page(c))
  .post(
    '/:email',
    submits(page, async (c, { role, groups, disabled }) => {
      const changes = disabled ? { disabled } : { role, groups: itemsOf(groups) };
      const { email } = await c.var.run(editMember, { ...c.req.param(), ...changes });
      return done(c, email === c.var.member.email ? '/' : href`/members/${email}`, 'Saved.');
    }),
  )
  .post(
    '/:email/reset',
    submits(page, async (c) => page(c, {}, (await c.var.run(resetMember, c.req.param())).link)),
  )
  .post(
    '/:email/remove',
    submits(page, async (c) =>
      done(c, '/members', `Removed ${(await c.var.run(removeMember, c.req.param())).removed}.`),
    ),
  );
