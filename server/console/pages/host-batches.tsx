import { Hono } from 'hono';
import { ReacherError } from '../../core/errors.js';
import { testInTurns } from '../../core/host.js';
import type { Imported } from '../../core/team-file.js';
import { selectHosts, testHost } from '../../team/machines/host-tests.js';
import { importHosts } from '../../team/machines/import/import.js';
import type { MemberEnv, Visit } from '../context.js';
import { Table } from '../display.js';
import { Field, Select, TextArea } from '../forms/fields.js';
import { Form, Hidden } from '../forms/form.js';
import { keepTyped, submits } from '../forms/submit.js';
import { done } from '../notice.js';
import { Card, Page } from '../shell.js';

/** As many as can time out, in their turns, before a balancer gives up on the page. */
const MAX_TESTED = 40;

const FORMATS = [
  ['ssh-config', 'ssh config'],
  ['ansible', 'Ansible inventory, INI or YAML'],
] as const;

async function importPage(c: Visit, preview?: Imported): Promise<Response> {
  return c.render(
    <Page
      title="Import hosts"
      lead="Adds hosts and updates those of the same name. It makes no rule and removes nothing."
    >
      {preview && (
        <Card
          title="What would change"
          help={preview.unchanged > 0 ? `${preview.unchanged} of the file's hosts need no change.` : undefined}
        >
          <Table
            rows={preview.differences}
            empty="Nothing."
            columns={{
              Host: ({ name }) => name,
              Change: ({ action }) => (action === 'add' ? 'New' : 'Changed'),
              Details: ({ details }) => details.join('; '),
            }}
          />
          {preview.differences.length > 0 && (
            <Form action="/hosts/_import">
              <Hidden fields={{ format: c.var.sent.format, text: c.var.sent.text, confirmed: 'true' }} />
              <button type="submit">Import these</button>
            </Form>
          )}
        </Card>
      )}
      {preview && preview.omissions.length > 0 && (
        <Card title="Not imported">
          <Table rows={preview.omissions} empty="" columns={{ What: ({ what }) => what, Why: ({ why }) => why }} />
        </Card>
      )}
      <Card title="The file">
        <Form action="/hosts/_import" repeatable>
          <Select label="Format" name="format" options={FORMATS} />
          <TextArea
            label="Its text"
            name="text"
            rows={14}
            help="For Include, group_vars and host_vars, use reacher host import, which reads those files too."
            required
          />
          <button type="submit" class={preview && 'quiet'}>
            Preview
          </button>
        </Form>
      </Card>
    </Page>,
  );
}

export const hostImportPages = new Hono<MemberEnv>()
  .get('/', (c) => importPage(c))
  .post(
    '/',
    submits(importPage, async (c, sent) => {
      const { format, text, confirmed } = sent;
      const imported = await c.var.run(importHosts, { format, text, dryRun: !confirmed });
      if (confirmed) return done(c, '/hosts', `Imported. Hosts added or changed: ${imported.differences.length}.`);
      keepTyped(c);
      return importPage(c, imported);
    }),
  );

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
              Result: ({ ok, login, error: why }) => (ok ? `Logs in as ${login}` : `Failed: ${why}`),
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
