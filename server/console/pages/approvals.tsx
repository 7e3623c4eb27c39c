import { Hono } from 'hono';
import type { Child, FC } from 'hono/jsx';
import type { z } from 'zod';
import { timeLeft } from '../../core/formats/durations.js';
import { MAX_LISTED } from '../../core/listing.js';
import { decideApproval, listApprovals, showApproval } from '../../team/rules/approvals.js';
import { href, type MemberEnv, type Visit } from '../context.js';
import { Badge, Exact, Line, Sentence, When } from '../display.js';
import { Form } from '../forms/form.js';
import { submits } from '../forms/submit.js';
import { List } from '../list.js';
import { done } from '../notice.js';
import { Card, Page } from '../shell.js';
import { CallCard, type ShownApproval } from './approval-call.js';

type Listed = z.infer<typeof listApprovals.output>;

export const ApprovalTable: FC<{ approvals: Listed }> = ({ approvals }) => (
  <List
    noun="approvals"
    most={MAX_LISTED}
    at="/approvals"
    rows={approvals}
    words={({ summary, target, member, status }) => [summary, target, member, status]}
    empty="Nothing is waiting. When a rule asks, Claude gives you a link to this page."
    columns={{
      Call: ({ id, summary, target }) => (
        <>
          <a href={href`/approvals/${id}`}>
            <Line text={summary} most={140} />
          </a>
          <small>on {target}</small>
        </>
      ),
      For: ({ member }) => member,
      Asked: ({ createdAt }) => <When at={createdAt} />,
      Status: ({ status }) => <Badge word={status} />,
    }}
  />
);

const Sentences: FC<{ of: string[] }> = ({ of }) => (
  <ul>
    {of.map((sentence) => (
      <li>
        <Sentence text={sentence} />
      </li>
    ))}
  </ul>
);

const Decision: FC<{ value: string; class?: string; children: Child }> = ({ children, ...button }) => (
  <button type="submit" name="decision" {...button}>
    {children}
  </button>
);

/** How much more than this call an offered rule covers, by the kind of its target. */
const WIDTH: Record<string, string> = {
  ssh: 'That covers the command with any further arguments and any input.',
  file: 'That covers any change to this one file.',
  http: 'That covers such requests with any query and any body.',
  site: 'That covers every page of the site, and whatever the browser does there.',
};

const Offers: FC<{ approval: ShownApproval }> = ({ approval: { timed, always, actions } }) => {
  const action = actions[0]?.action;
  const width = <p class="muted">{WIDTH[action?.change ? 'file' : String(action?.kind)]}</p>;
  return (
    <Card id="longer" title="Or stop asking">
      {timed.length > 0 && (
        <div class="stack">
          <p>Approve the same kind of call on this target for 15 minutes or an hour:</p>
          <Sentences of={timed} />
          {width}
          <div class="row">
            <Decision value="15m" class="quiet">
              For 15 minutes
            </Decision>
            <Decision value="1h" class="quiet">
              For an hour
            </Decision>
          </div>
        </div>
      )}
      {always.length > 0 && (
        <details open={timed.length === 0}>
          <summary>Add a lasting rule</summary>
          <div class="stack">
            <Sentences of={always} />
            {width}
            <Decision value="always" class="quiet">
              Always allow
            </Decision>
          </div>
        </details>
      )}
    </Card>
  );
};

async function page(c: Visit): Promise<Response> {
  const approval = await c.var.run(showApproval, c.req.param());
  const { id, status, member, client, tool, expiresAt, decidedBy, mayDecide, mayDeny, added } = approval;
  const hasOffers = approval.timed.length + approval.always.length > 0;
  return c.render(
    <Page
      title={status !== 'pending' ? 'Approval' : mayDecide ? 'Approve this call?' : 'Waiting for an admin'}
      lead={
        <>
          For <strong>{member}</strong>, who called {tool} through <Exact text={client} />.
        </>
      }
    >
      <Form action={href`/approvals/${id}`} class="approval">
        <input type="hidden" name="shown" value={approval.shown} />
        {status === 'pending' && !mayDecide && (
          <p class="notice">An admin other than you must approve this. Send them this page's link.</p>
        )}
        <CallCard approval={approval} />
        {hasOffers && <Offers approval={approval} />}
        {added.length > 0 && (
          <Card title="What it added to the rules" help="Withdrawing removes this. It undoes no call that has run.">
            <Sentences of={added} />
          </Card>
        )}
        <div class="row decide">
          {mayDecide && <Decision value="approve">Approve once</Decision>}
          {mayDeny && (
            <Decision value="deny" class="danger">
              {mayDecide ? 'Deny' : 'Withdraw'}
            </Decision>
          )}
          {hasOffers && <a href="#longer">For longer</a>}
          <small>
            <Badge word={status} /> {decidedBy && `Decided by ${decidedBy}. `}This request expires in{' '}
            {timeLeft(expiresAt)}.
          </small>
        </div>
      </Form>
    </Page>,
  );
}

function noticeOf({ status, withdrawn, removedRules }: z.infer<typeof decideApproval.output>): string {
  if (status !== 'denied') return 'Approved. Claude can now repeat the call.';
  if (removedRules > 0)
    return `Withdrawn, with the ${removedRules === 1 ? 'rule' : `${removedRules} rules`} that it added.`;
  return withdrawn ? 'Withdrawn.' : 'Denied.';
}

export const approvalsPages = new Hono<MemberEnv>()
  .get('/', async (c) =>
    c.render(
      <Page title="Approvals" lead="Calls that a rule asks about. Only a signed-in person can approve one.">
        <Card>
          <ApprovalTable approvals={await c.var.run(listApprovals)} />
        </Card>
      </Page>,
    ),
  )
  .get('/:id', (c) => page(c))
  .post(
    '/:id',
    submits(page, async (c, { decision, shown }) => {
      const decided = await c.var.run(decideApproval, { ...c.req.param(), decision, shown });
      return done(c, href`/approvals/${decided.id}`, noticeOf(decided));
    }),
  );
