import { Hono } from 'hono';
import { ReacherError } from '../../../core/errors.js';
import type { Member } from '../../../core/member.js';
import { editMember, listMembers, removeMember, resetMember } from '../../../team/people/members.js';
import { listRules } from '../../../team/rules/rules.js';
import type { Read, Safeguards } from '../../../team/team.js';
import { href, type MemberEnv, type Visit } from '../../context.js';
import { Badge, Copy } from '../../display.js';
import { editsIn, onlyEdited } from '../../forms/edits.js';
import { Field, Select } from '../../forms/fields.js';
import { Action, Form } from '../../forms/form.js';
import { runAsking, type Wording } from '../../forms/question.js';
import type { Values } from '../../forms/sent.js';
import { submits } from '../../forms/submit.js';
import { done } from '../../notice.js';
import { Card, Page } from '../../shell.js';
import { grantTable, revocations, tokenTable } from '../client-tables.js';
import { RuleTable } from '../rules/table.js';
import { groupsIn, ROLE_OPTIONS } from './list.js';
import { signInCard } from './sign-in.js';

async function memberOf(c: Visit, read: Read = c.var.run): Promise<Member> {
  const member = (await read(listMembers)).find(({ email }) => email === c.req.param('email'));
  if (!member) throw new ReacherError('not_found', 'There is no such member');
  return member;
}

const valuesOf = ({ role, groups }: Member): Values => ({ role, groups: groups.join(', ') });

async function page(c: Visit, link?: string): Promise<Response> {
  const member = await memberOf(c);
  const { email, status } = member;
  const path = href`/members/${email}`;
  const disabled = status === 'disabled';
  return c.render(
    <Page title={email} lead={<Badge word={status} />}>
      {link && (
        <Card title="Send them this link" help="It works once, and is not shown again.">
          <Copy text={link} />
        </Card>
      )}
      <div class="columns">
        <Card title="Role and groups">
          <Form action={path} values={valuesOf(member)}>
            <div class="fields">
              <Select label="Role" name="role" options={ROLE_OPTIONS} />
              <Field label="Groups" name="groups" help="With commas." />
            </div>
            <button type="submit">Save</button>
          </Form>
        </Card>
        {await signInCard(c, email)}
      </div>
      <Card title="Rules that name them">
        <RuleTable
          rules={await c.var.run(listRules, { member: email })}
          at={path}
          empty="None, so they can reach nothing."
        />
        <p class="row">
          <a href={href`/rules?audience=${`member:${email}`}#add`}>Add a rule</a>·
          <a href={href`/audit?member=${email}`}>Their audit trail</a>
        </p>
      </Card>
      <Card title="Connected clients">{await grantTable(c, { member: email, at: path, empty: 'None.' })}</Card>
      <Card title="Personal tokens">{await tokenTable(c, { member: email, at: path, empty: 'None.' })}</Card>
      <Card title="Access" help="You are shown what would go, and asked first.">
        <div class="row">
          <Action to={`${path}/${disabled ? 'enable' : 'disable'}`} danger={!disabled}>
            {disabled ? 'Enable' : 'Disable…'}
          </Action>
          {email !== c.var.member.email && !member.owner && !disabled && (
            <Action to={`${path}/reset`} danger>
              {status === 'invited' ? 'Make a new invite link…' : 'Reset their password…'}
            </Action>
          )}
          {!member.owner && (
            <Action to={`${path}/remove`} danger>
              Remove from the team…
            </Action>
          )}
        </div>
      </Card>
    </Page>,
  );
}

async function edit(c: Visit, changes: object, wording: Wording, complete?: Safeguards['complete']): Promise<Response> {
  const { email } = await runAsking(c, editMember, { ...c.req.param(), ...changes }, wording, complete);
  return done(c, email === c.var.member.email ? '/' : href`/members/${email}`, 'Saved.');
}

export const memberPages = new Hono<MemberEnv>()
  .get('/:email', (c) => page(c))
  .post(
    '/:email',
    submits(page, (c, { role, groups }) =>
      edit(c, {}, { title: `Change ${c.req.param('email')}?`, yes: 'Save' }, async (read) =>
        onlyEdited({ role, groups: groupsIn(groups) }, editsIn(c, valuesOf(await memberOf(c, read)))),
      ),
    ),
  )
  .route(
    '/:email',
    revocations(page, (c) => href`/members/${c.req.param('email') ?? ''}`),
  )
  .post(
    '/:email/disable',
    submits(page, (c) =>
      edit(
        c,
        { disabled: true },
        {
          title: `Disable ${c.req.param('email')}?`,
          yes: 'Disable',
          warning: 'Their jobs and browsers end at once. Enabling them again brings back nothing that goes now.',
        },
      ),
    ),
  )
  .post(
    '/:email/enable',
    submits(page, (c) => edit(c, { disabled: false }, { title: `Enable ${c.req.param('email')}?`, yes: 'Enable' })),
  )
  .post(
    '/:email/reset',
    submits(page, async (c) => {
      const { link } = await runAsking(c, resetMember, c.req.param(), {
        title: `Make a new link for ${c.req.param('email')}?`,
        yes: 'Make the link',
        warning:
          'Whoever holds the link can sign in as them, so their account is emptied first. Their own notes are closed until they are released on the server.',
      });
      return page(c, link);
    }),
  )
  .post(
    '/:email/remove',
    submits(page, async (c) => {
      const { removed } = await runAsking(c, removeMember, c.req.param(), {
        title: `Remove ${c.req.param('email')} from the team?`,
        yes: 'Remove',
        warning: 'Their jobs and browsers end at once. Their audit rows stay.',
      });
      return done(c, '/members', `Removed ${removed}.`);
    }),
  );
