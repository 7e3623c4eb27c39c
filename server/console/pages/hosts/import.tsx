import { Hono } from 'hono';
import type { Imported } from '../../../core/team-file.js';
import { importHosts } from '../../../team/machines/import/import.js';
import type { MemberEnv, Visit } from '../../context.js';
import { Table } from '../../display.js';
import { Select, TextArea } from '../../forms/fields.js';
import { Form, Hidden } from '../../forms/form.js';
import { runAsking } from '../../forms/question.js';
import { keepTyped, submits } from '../../forms/submit.js';
import { done } from '../../notice.js';
import { Card, Page } from '../../shell.js';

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
          help={preview.unchanged > 0 ? `Hosts that need no change: ${preview.unchanged}.` : undefined}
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
      if (confirmed) {
        const question = { title: 'Import these hosts?', yes: 'Import' };
        const { differences } = await runAsking(c, importHosts, { format, text }, question);
        return done(c, '/hosts', `Imported. Hosts added or changed: ${differences.length}.`);
      }
      keepTyped(c);
      return importPage(c, await c.var.run(importHosts, { format, text, dryRun: true }));
    }),
  );
