import { Hono } from 'hono';
import type { FC } from 'hono/jsx';
import { z } from 'zod';
import { showAudit } from '../../../team/audit/audit.js';
import type { AuditEvent } from '../../../team/audit/event.js';
import { href, type MemberEnv } from '../../context.js';
import { Badge, Exact, Facts, Sentence, Table, When } from '../../display.js';
import { Diff } from '../../file-change.js';
import { Action } from '../../forms/form.js';
import { Card, Page } from '../../shell.js';
import { endOf, hostsOf, wordsFor } from './ends.js';

/** The judged action, as far as the log kept it. */
const actionSchema = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('http'),
    connection: z.string().nullable(),
    method: z.string(),
    path: z.string(),
    url: z.string(),
  }),
  z.object({
    kind: z.literal('ssh'),
    host: z.string(),
    login: z.string(),
    isDefaultLogin: z.boolean(),
    command: z.string(),
  }),
  z.object({ kind: z.literal('note'), summary: z.string() }),
  z.object({ kind: z.literal('site'), origin: z.string(), summary: z.string() }),
]);

export function summaryOf({ detail }: AuditEvent): string {
  const { data: action } = actionSchema.safeParse(detail.action);
  if (!action) return typeof detail.summary === 'string' ? detail.summary : '';
  if (action.kind === 'http') return `${action.method} ${action.path}`;
  return action.kind === 'ssh' ? action.command : action.summary;
}

/** The form that would open what was refused, filled in. */
function remedyOf({ detail, member }: AuditEvent): { label: string; link: string } | undefined {
  const { data: action } = actionSchema.safeParse(detail.action);
  if (!action || action.kind === 'note') return undefined;
  const audience = `member:${member}`;
  const rule = (target: Record<string, string>): { label: string; link: string } => ({
    label: 'Make a rule that allows this',
    link: `/rules?${new URLSearchParams({ audience, ...target })}#add`,
  });
  if (action.kind === 'site') return rule({ site: action.origin });
  if (action.kind === 'ssh')
    return rule({ host: action.host, login: action.isDefaultLogin ? '' : action.login, command: action.command });
  if (action.connection) return rule({ connection: action.connection, methods: action.method, path: action.path });
  const origin = URL.parse(action.url)?.origin ?? '';
  return {
    label: 'Add a connection for it',
    link: href`/connections?preset=&origin=${origin}&audience=${audience}#add`,
  };
}

const Json: FC<{ of: unknown }> = ({ of }) => (
  <pre>
    <Exact text={JSON.stringify(of, null, 2)} />
  </pre>
);

export const auditRowPages = new Hono<MemberEnv>().get('/:id{\\d+}', async (c) => {
  const row = await c.var.run(showAudit, c.req.param());
  const exact = (text: string | null) => text && <Exact text={text} />;
  const remedy = c.var.member.role === 'admin' && row.outcome === 'refused' && remedyOf(row);
  return c.render(
    <Page title="Audit row" lead={<When at={row.at} seconds />}>
      <Card>
        <Facts
          of={{
            Who: exact(row.member),
            Client: exact(row.client),
            What: exact(`${row.action} ${summaryOf(row)}`),
            Where: row.target && <Sentence text={row.target} />,
            Verdict: row.verdict && <Badge word={row.verdict} />,
            // The rules judge each host, and this is their reason for one of them.
            [hostsOf(row).length > 0 ? 'Why it could run' : 'Why']: row.rule && <Sentence text={row.rule} />,
            Outcome: (
              <>
                <Badge word={row.outcome} /> <Exact text={endOf(row)} />
              </>
            ),
            'Started by': typeof row.detail.started_in === 'string' && (
              <a href={href`/audit?text=${row.detail.started_in}`}>an earlier call</a>
            ),
            'Read for the diff of': typeof row.detail.for_diff_of === 'string' && (
              <a href={href`/audit?text=${row.detail.for_diff_of}`}>a write</a>
            ),
            Took: row.durationMs !== null && `${row.durationMs} ms`,
            'Call id': row.callId && <code>{row.callId}</code>,
          }}
        />
        {row.hasTranscript && <Action to={href`/audit/${row.id}/transcript`}>Read its transcript</Action>}
        {remedy &&
          (row.verdict === 'deny' && row.detail.rule_id ? (
            <p class="notice">
              A deny always wins, so that rule would have to go first: see <a href="/rules">the rules</a>.
            </p>
          ) : (
            <a class="button" href={remedy.link}>
              {remedy.label}
            </a>
          ))}
      </Card>
      {typeof row.detail.diff === 'string' && row.detail.diff && (
        <Card title="The change to the file">
          <Diff text={row.detail.diff} />
        </Card>
      )}
      {hostsOf(row).length > 0 && (
        <Card title="On each host">
          <Table
            rows={hostsOf(row)}
            empty=""
            columns={{
              Host: ({ host, login }) => <Exact text={`${login}@${host}`} />,
              Outcome: (end) => (
                <>
                  <Badge word={end.outcome} /> {wordsFor(end)}
                </>
              ),
            }}
          />
        </Card>
      )}
      <Card title="Details" help="Secrets are redacted, and replies are not kept here.">
        <Json of={row.detail.input ?? row.detail} />
        {row.detail.input !== undefined && (
          <details>
            <summary>All that was recorded</summary>
            <Json of={row.detail} />
          </details>
        )}
      </Card>
    </Page>,
  );
});
