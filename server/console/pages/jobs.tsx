import { Hono } from 'hono';
import { listJobs, stopJob } from '../../team/machines/jobs.js';
import { href, type MemberEnv, type Visit } from '../context.js';
import { Badge, Exact, Table, When } from '../display.js';
import { Action, type Failed, submits } from '../forms.js';
import { done } from '../notice.js';
import { Card, Page } from '../shell.js';

async function page(c: Visit, { error }: Failed = {}): Promise<Response> {
  return c.render(
    <Page title="Jobs" lead="Commands that outlasted their call." error={error}>
      <Card>
        <Table
          rows={await c.var.run(listJobs)}
          empty="No jobs. A command becomes one by itself when it runs longer than its call waits."
          columns={{
            Command: ({ command, member, callId, login, host }) => (
              <>
                <a href={href`/audit?text=${callId}`}>
                  {command === null ? `A command of ${member}` : <Exact text={command.slice(0, 200)} />}
                </a>
                <small>{`${login}@${host}`}</small>
              </>
            ),
            Started: ({ startedAt }) => <When at={startedAt} />,
            Status: ({ status, exitCode, unconfirmed }) => (
              <>
                <Badge word={status === 'lost' ? 'unknown' : status} /> {exitCode !== null && `code ${exitCode}`}
                {unconfirmed && <small>Not confirmed: it may still be running.</small>}
              </>
            ),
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

export const jobsPages = new Hono<MemberEnv>()
  .get('/', (c) => page(c))
  .post(
    '/:id/stop',
    submits(page, async (c) =>
      done(c, '/jobs', `Stopping the job on ${(await c.var.run(stopJob, c.req.param())).host}.`),
    ),
  );
