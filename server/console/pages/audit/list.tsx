import { Hono } from 'hono';
import type { FC } from 'hono/jsx';
import { SHOWN_OUTCOMES } from '../../../core/audit.js';
import { exportAudit, listAudit, readPeriod } from '../../../team/audit/audit.js';
import { verifyAudit } from '../../../team/audit/chain.js';
import type { AuditEvent } from '../../../team/audit/event.js';
import { showSwitches } from '../../../team/switches.js';
import { href, type MemberEnv, type Visit } from '../../context.js';
import { Badge, Exact, Line, Sentence, Table, When } from '../../display.js';
import { Field, Fold, Select } from '../../forms/fields.js';
import { Action, QueryForm } from '../../forms/form.js';
import type { Mistake } from '../../forms/mistakes.js';
import { orAgain } from '../../forms/submit.js';
import { done } from '../../notice.js';
import { Card, Page } from '../../shell.js';
import { endOf, hostsOf } from './ends.js';
import { summaryOf } from './row.js';
import { KeptNotice } from './transcript.js';

const PAGE_ROWS = 50;
const KINDS = { '': 'Everything', call: 'Calls', approval: 'Approvals', signin: 'Sign-ins', admin: 'Changes' };
const OUTCOMES = [['', 'Any'], ...SHOWN_OUTCOMES.map((it) => [it, it.replace('_', ' ')] as const)] as const;

const Filters: FC<{ mistakes?: Set<Mistake>; admin: boolean }> = ({ mistakes, admin }) => (
  <QueryForm action="/audit" mistakes={mistakes}>
    <div class="fields">
      <Field label="Words" type="search" name="text" placeholder="restart nginx, or a call id" />
      <Field label="Where" name="target" placeholder="a host, tag or connection" />
      <Field label="When" name="during" placeholder="last night, or 24h" />
    </div>
    <Fold summary="More filters">
      <div class="fields">
        <Field label="Only this host" name="host" placeholder="its whole name" />
        {admin && <Field label="Who" name="member" placeholder="an email address" />}
        <Select label="Kind" name="kind" options={Object.entries(KINDS)} />
        <Select label="Outcome" name="outcome" options={OUTCOMES} />
      </div>
      <div class="fields">
        <Field label="From" name="since" placeholder="yesterday 08:00" />
        <Field label="To" name="until" placeholder="2026-03-14 18:30" />
        <Field label="Time zone" name="timeZone" placeholder="UTC" />
      </div>
    </Fold>
    <div class="row">
      <button type="submit">Search</button>
      <button type="submit" class="quiet" formaction="/audit/export" name="format" value="csv">
        Export CSV
      </button>
      <button type="submit" class="quiet" formaction="/audit/export" name="format" value="jsonl">
        Export JSON Lines
      </button>
    </div>
  </QueryForm>
);

async function page(c: Visit, rows: AuditEvent[]): Promise<Response> {
  const asked = c.req.query();
  const { since, until } = c.var.mistakes ? {} : await c.var.run(readPeriod, asked);
  const admin = c.var.member.role === 'admin';
  const older = rows.length === PAGE_ROWS && new URLSearchParams({ ...asked, before: String(rows.at(-1)?.id) });
  return c.render(
    <Page
      title="Audit log"
      lead={
        admin
          ? 'Every call, sign-in, approval and change, newest first.'
          : 'Your calls, sign-ins and changes, newest first.'
      }
    >
      <KeptNotice days={(await c.var.run(showSwitches)).keepOutputDays} />
      <Card>
        <Filters mistakes={c.var.mistakes} admin={admin} />
      </Card>
      <Card>
        {(since || until) && (
          <p class="muted">
            From {since ? <When at={since} seconds /> : 'the start'} to {until ? <When at={until} seconds /> : 'now'}.
          </p>
        )}
        <Table
          rows={rows}
          empty={c.var.mistakes ? 'Nothing was searched. Correct the form above.' : 'Nothing matches.'}
          columns={{
            When: ({ id, at }) => (
              <a href={href`/audit/${id}`}>
                <When at={at} seconds />
              </a>
            ),
            Who: ({ member, client }) => <Exact text={member ?? client ?? ''} />,
            What: (row) => (
              <>
                <Exact text={row.action} /> <Sentence text={row.target ? `· ${row.target}` : ''} />
                <small>
                  <Line text={summaryOf(row)} most={140} />
                  {typeof row.detail.for_diff_of === 'string' && ' (read for a diff)'}
                </small>
              </>
            ),
            Outcome: (row) => {
              const there = hostsOf(row).find(({ host }) => host.toLowerCase() === asked.host?.trim().toLowerCase());
              return (
                <>
                  <Badge word={there?.outcome ?? row.outcome} />
                  <small>
                    <Exact text={there ? `on ${there.host}` : endOf(row)} />
                  </small>
                </>
              );
            },
          }}
        />
        {older && <a href={`/audit?${older}`}>Older rows</a>}
      </Card>
      {admin && (
        <div class="row">
          <Action to="/audit/verify">Verify the log</Action>
          <span class="muted">Looks for a row that was edited, removed or moved.</span>
        </div>
      )}
    </Page>,
  );
}

export const auditPages = new Hono<MemberEnv>()
  .get('/', (c) =>
    orAgain(
      c,
      async () => page(c, await c.var.run(listAudit, { ...c.req.query(), limit: PAGE_ROWS })),
      () => page(c, []),
    ),
  )
  .get('/export', (c) =>
    orAgain(
      c,
      async () => {
        const file = await c.var.run(exportAudit, c.req.query());
        return c.newResponse(file.body, file);
      },
      () => page(c, []),
    ),
  )
  .post('/verify', async (c) => {
    const { ok, rows, breaks } = await c.var.run(verifyAudit);
    if (ok) return done(c, '/audit', `The log is intact: ${rows} rows checked.`);
    return c.render(
      <Page title="The audit log has been tampered with" lead="Someone with access to the database changed it.">
        <Card>
          <Table
            rows={breaks}
            empty=""
            columns={{
              Chain: ({ chain }) => chain,
              Position: ({ seq }) => String(seq),
              Problem: ({ problem }) => problem,
            }}
          />
        </Card>
      </Page>,
    );
  });
