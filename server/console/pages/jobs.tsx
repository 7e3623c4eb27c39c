import { Hono } from 'hono';
import type { FC } from 'hono/jsx';
import { MAX_LISTED } from '../../core/listing.js';
import { listJobs, stopJob, watchJob } from '../../team/machines/jobs.js';
import { showSwitches } from '../../team/switches.js';
import { href, type MemberEnv, type Visit } from '../context.js';
import { Badge, Exact, Line, When } from '../display.js';
import { Action } from '../forms/form.js';
import { submits } from '../forms/submit.js';
import { List } from '../list.js';
import { done } from '../notice.js';
import { Card, Page } from '../shell.js';
import { KeptNotice, Stream } from './audit/transcript.js';

const REFRESH_SECONDS = 3;
const WATCHED_LINES = 200;

const Status: FC<{ status: string; exitCode: number | null; unconfirmed: boolean }> = ({
  status,
  exitCode,
  unconfirmed,
}) => (
  <span>
    <Badge word={status === 'lost' ? 'unknown' : status} /> {exitCode !== null && `code ${exitCode}`}
    {unconfirmed && <small>Not confirmed: it may still be running.</small>}
  </span>
);

async function page(c: Visit): Promise<Response> {
  return c.render(
    <Page title="Jobs" lead="Commands that outlasted their call.">
      <KeptNotice days={(await c.var.run(showSwitches)).keepOutputDays} />
      <Card>
        <List
          noun="jobs"
          most={MAX_LISTED}
          at="/jobs"
          rows={await c.var.run(listJobs)}
          words={({ command, member, login, host, status, id }) => [
            command,
            member,
            `${login}@${host}`,
            status === 'lost' ? 'unknown' : status,
            id,
          ]}
          empty="No jobs. A command becomes one by itself when it runs longer than its call waits."
          columns={{
            Command: ({ id, command, member, callId, login, host }) => (
              <>
                <a href={command === null ? href`/audit?text=${callId}` : href`/jobs/${id}`}>
                  {command === null ? `A command of ${member}` : <Line text={command} most={140} />}
                </a>
                <small>{`${login}@${host}`}</small>
              </>
            ),
            Started: ({ startedAt }) => <When at={startedAt} />,
            Status: (job) => <Status {...job} />,
          }}
          actions={({ id, status }) =>
            status === 'running' && (
              <Action to={href`/jobs/${id}/stop`} danger>
                Stop
              </Action>
            )
          }
        />
      </Card>
    </Page>,
  );
}

/** The console has no scripts, so the page of a running job loads itself again. */
async function watchPage(c: Visit): Promise<Response> {
  const job = await c.var.run(watchJob, c.req.param());
  const isLive = job.endedAt === null && c.req.query('still') === undefined;
  if (isLive) c.header('refresh', String(REFRESH_SECONDS));
  const latest = (text: string): string => (isLive ? text.split('\n').slice(-WATCHED_LINES).join('\n') : text);
  return c.render(
    <Page title="Job" lead={<Exact text={`${job.login}@${job.host}`} />}>
      <Card>
        <pre>
          <Exact text={job.command ?? ''} />
        </pre>
        <div class="row">
          <Status {...job} />
          <a href={href`/audit?text=${job.callId}`}>Its call in the audit log</a>
          {job.status === 'running' && (
            <Action to={href`/jobs/${job.id}/stop`} danger>
              Stop
            </Action>
          )}
        </div>
      </Card>
      <Card
        title="Output"
        help={
          isLive ? (
            <>
              The last {WATCHED_LINES} lines, every {REFRESH_SECONDS} seconds.{' '}
              <a href="?still">Hold still, with more</a>
            </>
          ) : (
            <>Its start and its end. {job.endedAt === null && <a href={href`/jobs/${job.id}`}>Follow it</a>}</>
          )
        }
      >
        <Stream name="stdout" text={latest(job.stdout)} />
        <Stream name="stderr" text={latest(job.stderr)} />
        {!job.stdout && !job.stderr && <p class="empty">Nothing so far.</p>}
      </Card>
    </Page>,
  );
}

export const jobsPages = new Hono<MemberEnv>()
  .get('/', (c) => page(c))
  .get('/:id', watchPage)
  .post(
    '/:id/stop',
    submits(page, async (c) => {
      const { host, endedAt } = await c.var.run(stopJob, c.req.param());
      return done(c, '/jobs', endedAt ? `The job on ${host} had ended already.` : `Stopping the job on ${host}.`);
    }),
  );
