import { Hono } from 'hono';
import type { FC } from 'hono/jsx';
import type { z } from 'zod';
import { decideApproval, listApprovals, showApproval } from '../../team/rules/approvals.js';
import { href, type MemberEnv, type Visit } from '../context.js';
import { Badge, Exact, Facts, Sentence, Table, When } from '../display.js';
import { type Failed, Form, submits } from '../forms.js';
import { done } from '../notice.js';
import { SentFiles } from '../sent-files.js';
import { Card, Page } from '../shell.js';

type Listed = z.infer<typeof listApprovals.output>;
type Shown = z.infer<typeof showApproval.output>;

export const ApprovalTable: FC<{ approvals: Listed }> = ({ approvals }) => (
  <Table
    rows={approvals}
    empty="Nothing is waiting. When a rule asks, Claude gives you a link to this page."
    columns={{
      Call: ({ id, summary, target }) => (
        <>
          <a href={href`/approvals/${id}`}>
            <Exact text={summary} />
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

const Planned: FC<Shown['actions'][number]> = ({ what, where, action }) => {
  const exact = (value: unknown) => typeof value === 'string' && <Exact text={value} />;
  return (
    <div class="stack">
      <pre class="large">
        <Exact text={what} />
      </pre>
      <Facts
        of={{
          On: <strong>{exact(where)}</strong>,
          Address: exact(action.endpoint),
          'As login': exact(action.login),
          'In directory': exact(action.cwd),
        }}
      />
      <SentFiles files={action.files} />
    </div>
  );
};

const Decide: FC<{ approval: Shown }> = ({ approval: { id, status, mayDecide, mayDeny, always } }) => (
  <Form action={href`/approvals/${id}`}>
    {status === 'pending' && !mayDecide && (
      <p class="notice">An admin other than you must approve this. Send them this page's link.</p>
    )}
    <div class="row">
      {mayDecide && (
        <button type="submit" name="decision" value="approve">
          Approve once
        </button>
      )}
      {mayDeny && (
        <button type="submit" name="decision" value="deny" class="danger">
          {mayDecide ? 'Deny' : 'Withdraw'}
        </button>
      )}
    </div>
    {always.length > 0 && (
      <div class="stack">
        <p class="muted">Or approve it, and add to the rules:</p>
        {always.map((sentence) => (
          <p>
            <Sentence text={sentence} />
          </p>
        ))}
        <button type="submit" name="decision" value="always" class="quiet">
          Always allow
        </button>
      </div>
    )}
  </Form>
);

async function page(c: Visit, { error }: Failed = {}): Promise<Response> {
  const approval = await c.var.run(showApproval, c.req.param());
  const { status, member, client, tool, reason, expiresAt, decidedBy } = approval;
  return c.render(
    <Page
      title={status === 'pending' ? 'Approve this call?' : 'Approval'}
      lead="An approval covers this exact call, once."
      error={error}
    >
      <Card title="What will run">
        {approval.actions.map((action) => (
          <Planned {...action} />
        ))}
      </Card>
      <Card title={`Everything sent to ${tool}`}>
        <Facts
          of={Object.fromEntries(
            Object.entries(approval.arguments).map(([name, value]) => [
              name,
              <pre>
                <Exact text={value} />
              </pre>,
            ]),
          )}
        />
      </Card>
      <Card title="Decision">
        <Facts
          of={{
            For: <strong>{member}</strong>,
            Through: <Exact text={client} />,
            Because: <Sentence text={reason} />,
            Status: <Badge word={status} />,
            'Decided by': decidedBy,
            Expires: <When at={expiresAt} />,
          }}
        />
        {approval.mayDeny && <Decide approval={approval} />}
      </Card>
    </Page>,
  );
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
    submits(page, async (c, { decision }) => {
      const { id, status } = await c.var.run(decideApproval, { ...c.req.param(), decision });
      return done(
        c,
        href`/approvals/${id}`,
        status === 'denied' ? 'Denied.' : 'Approved. Claude can now repeat the call.',
      );
    }),
  );
