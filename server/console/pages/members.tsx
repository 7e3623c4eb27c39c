import { Hono } from 'hono';
import type { FC } from 'hono/jsx';
import { ReacherError } from '../../core/errors.js';
import { listGroups, removeGroup } from '../../team/people/groups.js';
import { addMember, listMembers } from '../../team/people/members.js';
import { setSwitches, showSwitches } from '../../team/switches.js';
import { href, type MemberEnv, type Visit } from '../context.js';
import { Badge, Copy, Table } from '../display.js';
import { Check, Confirm, type Failed, Field, Form, itemsOf, Select, submits, TextArea } from '../forms.js';
import { done } from '../notice.js';
import { Card, Page } from '../shell.js';

const MAX_INVITES = 100;

export const ROLE_OPTIONS = [
  ['member', 'Member'],
  ['admin', 'Admin'],
] as const;

type Invite = { email: string; link: string } | { email: string; problem: string };

const Invites: FC<{ invites: Invite[] }> = ({ invites }) => (
  <Card title="Send each person their link" help="A link works once, for 7 days, and is not shown again.">
    {invites.map((invite) => (
      <div class="stack">
        <strong>{invite.email}</strong>
        {'link' in invite ? <Copy text={invite.link} /> : <p class="notice bad">Not invited. {invite.problem}</p>}
      </div>
    ))}
  </Card>
);

async function page(c: Visit, { error, sent = {} }: Failed = {}, invites?: Invite[]): Promise<Response> {
  const { run } = c.var;
  const [members, groups, switches] = await Promise.all([run(listMembers), run(listGroups), run(showSwitches)]);
  return c.render(
    <Page title="Members" lead="Who is on the team. What each may reach is up to the rules." error={error}>
      {invites && <Invites invites={invites} />}
      <Card>
        <Table
          rows={members}
          empty=""
          columns={{
            Member: ({ email }) => <a href={href`/members/${email}`}>{email}</a>,
            Role: ({ role, owner }) => (owner ? `${role} (owner)` : role),
            Groups: (member) => member.groups.join(', '),
            Status: ({ status }) => <Badge word={status} />,
          }}
        />
      </Card>
      <Card title="Invite people">
        <Form action="/members">
          <TextArea
            label="Email addresses"
            name="emails"
            text={sent.emails}
            help="One or many, on lines or with commas."
            required
          />
          <div class="fields">
            <Select label="Role" name="role" options={ROLE_OPTIONS} value={sent.role} />
            <Field
              label="Groups"
              name="groups"
              value={sent.groups}
              placeholder="dev, on-call"
              help="Optional. A new name makes a group."
            />
          </div>
          <button type="submit">Invite</button>
        </Form>
      </Card>
      <div class="columns">
        <Card title="Groups">
          <Table
            rows={groups}
            empty="No groups yet. Name one on a member."
            columns={{ Group: ({ name }) => name, Members: (group) => String(group.members.length) }}
            actions={({ name }) => (
              <Confirm to={href`/members/groups/${name}/remove`} label="Remove">
                Its rules go too. Its notes stay, closed until there is a group of that name again.
              </Confirm>
            )}
          />
        </Card>
        <Card title="For the whole team">
          <Form action="/members/switches">
            <Check name="requireTotp" checked={switches.requireTotp}>
              Require a second factor of everyone who signs in with a password
            </Check>
            <Check name="askSharedNotes" checked={switches.askSharedNotes}>
              Ask members before their Claude changes a team or group note
            </Check>
            <Check name="ownConnections" checked={switches.ownConnections}>
              Let members add their own connections to public APIs
            </Check>
            <Field
              label="Days to keep what commands were given and printed"
              name="keepOutputDays"
              inputmode="numeric"
              value={String(switches.keepOutputDays)}
              help="0 keeps nothing. Members are told, and each reading is recorded."
            />
            <button type="submit" class="quiet">
              Save
            </button>
          </Form>
        </Card>
      </div>
    </Page>,
  );
}

/** One bad address must not cost the others their links. */
async function invite(c: Visit, { emails, role, groups }: Record<string, string>): Promise<Response> {
  // Mail programs copy an address as `Name <address>`.
  const addresses = itemsOf(emails?.replace(/(?:"[^"\n]*"|[^,;\n<>@"]){0,200}<([^<>]*)>/g, ' $1 '));
  if (addresses.length === 0 || addresses.length > MAX_INVITES) {
    throw new ReacherError('invalid_input', `Give 1 to ${MAX_INVITES} addresses`);
  }
  const invites: Invite[] = [];
  for (const email of addresses) {
    try {
      invites.push(await c.var.run(addMember, { email, role, groups: itemsOf(groups) }));
    } catch (error) {
      if (!(error instanceof ReacherError)) throw error;
      invites.push({ email, problem: error.message });
    }
  }
  return page(c, {}, invites);
}

export const membersPages = new Hono<MemberEnv>()
  .get('/', (c) => page(c))
  .post('/', submits(page, invite))
  .post(
    '/switches',
    submits(page, async (c, sent) => {
      await c.var.run(setSwitches, { requireTotp: false, ownConnections: false, askSharedNotes: false, ...sent });
      return done(c, '/members', 'Saved.');
    }),
  )
  .post(
    '/groups/:name/remove',
    submits(page, async (c) =>
      done(c, '/members', `Removed ${(await c.var.run(removeGroup, c.req.param())).removed}.`),
    ),
  );
