import { Hono } from 'hono';
import { ReacherError } from '../../../core/errors.js';
import { testInTurns } from '../../../core/host.js';
import { selectHosts, testHost } from '../../../team/machines/host-tests.js';
import type { MemberEnv, Visit } from '../../context.js';
import { Badge, Exact, Table } from '../../display.js';
import { Field } from '../../forms/fields.js';
import { Form } from '../../forms/form.js';
import { keepTyped, submits } from '../../forms/submit.js';
import { Card, Page } from '../../shell.js';

/** As many as can time out, in their turns, before a balancer gives up on the page. */
const MAX_TESTED = 40;

type Tested = { name: string; ok: boolean; login?: string; error?: string };

async function testPage(c: Visit, rows?: Tested[]): Promise<Response> {
  return c.render(
    <Page title="Test hosts" lead="Logs in to each with your key, and runs nothing.">
      <Card>
        <Form action="/hosts/_test" repeatable>
          <Field label="Hosts" name="hosts" placeholder="tag:prod, web-*" required />
          <button type="submit">Test</button>
        </Form>
      </Card>
      {rows && (
        <Card title={`${rows.filter(({ ok }) => ok).length} of ${rows.length} work`}>
          <Table
            rows={rows}
            empty=""
            columns={{
              Host: ({ name }) => name,
              Result: ({ ok, login, error: why }) => (
                <>
                  <Badge word={ok ? 'ok' : 'failed'} /> <Exact text={ok ? `Logs in as ${login}` : (why ?? '')} />
                </>
              ),
            }}
          />
        </Card>
      )}
    </Page>,
  );
}

export const hostTestPages = new Hono<MemberEnv>()
  .get('/', (c) => testPage(c))
  .post(
    '/',
    submits(testPage, async (c, sent) => {
      const names = await c.var.run(selectHosts, { hosts: sent.hosts });
      if (names.length > MAX_TESTED) {
        throw new ReacherError(
          'too_large',
          `That is ${names.length} hosts, and this page tests ${MAX_TESTED} at a time`,
          {
            hint: 'Name fewer, by a tag or a pattern.',
          },
        );
      }
      keepTyped(c);
      return testPage(
        c,
        await testInTurns(names, async (name) => ({ name, ...(await c.var.run(testHost, { name })) })),
      );
    }),
  );
