import { Hono } from 'hono';
import type { FC } from 'hono/jsx';
import { pauseTeam, resumeTeam } from '../../team/rules/pause.js';
import type { MemberEnv } from '../context.js';
import { Check } from '../forms/fields.js';
import { Form } from '../forms/form.js';
import { formOf } from '../forms/sent.js';
import { done } from '../notice.js';
import { Card } from '../shell.js';

export const PauseCard: FC = () => (
  <Card
    id="pause"
    title="Pause Reacher"
    help="Every call is refused and every browser closes, until an admin resumes. Rules and credentials stay."
  >
    <Form action="/pause">
      <Check name="stopJobs">Also kill the running jobs</Check>
      <button type="submit" class="danger">
        Pause
      </button>
    </Form>
  </Card>
);

export const pausePages = new Hono<MemberEnv>()
  .post('/pause', async (c) => {
    const { stopJobs } = formOf(c);
    const { stoppedJobs } = await c.var.run(pauseTeam, { stopJobs });
    return done(c, '/', stopJobs ? `Paused. Jobs told to stop: ${stoppedJobs}.` : 'Paused. Running jobs go on.');
  })
  .post('/resume', async (c) => {
    await c.var.run(resumeTeam);
    return done(c, '/', 'Resumed.');
  });
