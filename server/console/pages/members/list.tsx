import { Hono } from 'hono';
import type { FC } from 'hono/jsx';
import { ReacherError } from '../../../core/errors.js';
import { releaseGroupNotes } from '../../../team/notes/release.js';
import { listGroups, removeGroup } from '../../../team/people/groups.js';
import { addMember, listMembers } from '../../../team/people/members.js';
import { href, type MemberEnv, type Visit } from '../../context.js';
import { Badge, Copy } from '../../display.js';
import { Field, Select, TextArea } from '../../forms/fields.js';
import { Action, Form } from '../../forms/form.js';
import { mistakesAt, mistakesIn } from '../../forms/mistakes.js';
import { runAsking } from '../../forms/question.js';
import { itemsOf } from '../../forms/sent.js';
import { submits } from '../../forms/submit.js';
import { List } from '../../list.js';
import { done } from '../../notice.js';
import { Card, Page } from '../../shell.js';
import { saveSwitches, switchesCard } from './switches.js';

const MAX_INVITES = 100;

export const ROLE_OPTIONS = [
  ['member', 'Member'],
  ['admin', 'Admin'],
] as const;

/** A space is part of a group's name, as in Platform Team. */
export const groupsIn = (text?: string): string[] => itemsOf(text, /[,;]/);

type Invite = { email: string; link: string } | { email: string; problem: string };

const Invites: FC<{ invites: Invite[] }> = ({ invites }) => (
  <Card title="Send each person their link" help="A link works once, for 7 days. Copy it before you leave this page.">
    {invites.map((invite) => (
      <div class="stack">
        <strong>{invite.email}</strong>
        {'link' in invite ? <Copy text={invite.link} /> : <p class="notice bad">Not invited. {invite.problem}</p>}
      </div>
    ))}
  </Card>
);

async function page(c: Visit, invites?: Invite[]): Promise<Response> {
  const { run } = c.var;
  const [members, groups] = await Promise.all([run(listMembers), run(listGroups)]);
  return c.render(
    <Page
      title="Members"
      links={{ 'Invite people': '/members#invite', Groups: '/members#groups', 'Team settings': '/members#settings' }}
      lead="Who is on the team. What each may reach is up to the rules."
    >
      {invites && <Invites invites={invites} />}
      <Card>
        <List
          noun="members"
          at="/members"
          rows={members}
          words={({ email, role, status, groups }) => [email, role, status, ...groups]}
          empty=""
          columns={{
            Member: ({ email }) => <a href={href`/members/${email}`}>{email}</a>,
            Role: ({ role, owner }) => (owner ? `${role} (owner)` : role),
            Groups: (member) => member.groups.join(', '),
            Status: ({ status }) => <Badge word={status} />,
          }}
        />
      </Card>
      <Card id="invite" title="Invite people">
        <Form action="/members">
          <TextArea label="Email addresses" name="emails" help="One or many, on lines or with commas." required />
          <div class="fields">
            <Select label="Role" name="role" options={ROLE_OPTIONS} />
            <Field
              label="Groups"
              name="groups"
              placeholder="dev, on-call"
              help="Optional, with commas. A new name makes a group."
            />
          </div>
          <button type="submit">Invite</button>
        </Form>
      </Card>
      <div class="columns">
        <Card id="groups" title="Groups">
          <List
            noun="groups"
            at="/members"
            rows={groups}
            words={({ name }) => [name]}
            empty="No groups yet. Name one on a member."
            columns={{ Group: ({ name }) => name, Members: (group) => String(group.members.length) }}
            actions={({ name, notesClosed }) => (
              <>
                {notesClosed && <Action to={href`/members/groups/${name}/release`}>Open earlier notes…</Action>}
                <Action to={href`/members/groups/${name}/remove`} danger>
                  Remove…
                </Action>
              </>
            )}
          />
        </Card>
        {await switchesCard(c)}
      </div>
    </Page>,
  );
}

/** One bad address must not cost the others their links. */
async function invite(c: Visit, { emails, role, groups }: Record<string, string>): Promise<Response> {
  // Mail programs copy an address as `Name <address>`.
  const addresses = itemsOf(emails?.replace(/(?:"[^"\n]*"|[^,;\n<>@"]){0,200}<([^<>]*)>/g, ' $1 '));
  if (addresses.length === 0 || addresses.length > MAX_INVITES) {
    throw mistakesAt({ emails: `Give 1 to ${MAX_INVITES} addresses` }, 'invalid_input');
  }
  const invites: Invite[] = [];
  for (const email of addresses) {
    try {
      invites.push(await c.var.run(addMember, { email, role, groups: groupsIn(groups) }));
    } catch (error) {
      if (!(error instanceof ReacherError)) throw error;
      const mistakes = mistakesIn(error, { email, role, groups });
      if (mistakes.some(({ field }) => field === 'groups' || field === 'role')) throw error;
      invites.push({ email, problem: mistakes.map(({ text }) => text).join(' ') });
    }
  }
  return page(c, invites);
}

export const membersPages = new Hono<MemberEnv>()
  .get('/', (c) => page(c))
  .post('/', submits(page, invite))
  .post('/switches', submits(page, saveSwitches))
  .post(
    '/groups/:name/release',
    submits(page, async (c) => {
      await runAsking(c, releaseGroupNotes, c.req.param(), {
        title: `Open the earlier notes of ${c.req.param('name')}?`,
        yes: 'Open them',
        warning: 'A group of this name was removed. Everyone in the present group will be able to read its notes.',
      });
      return done(c, '/members', 'Opened.');
    }),
  )
  .post(
    '/groups/:name/remove',
    submits(page, async (c) => {
      const { removed } = await runAsking(c, removeGroup, c.req.param(), {
        title: `Remove the group ${c.req.param('name')}?`,
        yes: 'Remove',
        warning:
          'Its members stay on the team. Its notes are kept, closed until an admin opens them to a new group of that name.',
      });
      return done(c, '/members', `Removed ${removed}.`);
    }),
  );
