import { Hono } from 'hono';
import type { z } from 'zod';
import { ReacherError } from '../../../core/errors.js';
import { forgetHostKey, pinHostKey } from '../../../team/machines/host-keys.js';
import { testHost } from '../../../team/machines/host-tests.js';
import { editHost, listHosts, removeHost } from '../../../team/machines/hosts.js';
import { listRules } from '../../../team/rules/rules.js';
import type { Read } from '../../../team/team.js';
import { href, type MemberEnv, type Visit } from '../../context.js';
import { Facts } from '../../display.js';
import { editsIn, onlyEdited } from '../../forms/edits.js';
import { Field, Fold } from '../../forms/fields.js';
import { Action, Form } from '../../forms/form.js';
import { runAsking } from '../../forms/question.js';
import { submits } from '../../forms/submit.js';
import { done } from '../../notice.js';
import { Card, Page } from '../../shell.js';
import { RuleTable } from '../rules/table.js';
import { trustCard } from './authority.js';
import { addressOf, HostFields, HostKey, hostOf, valuesOf } from './fields.js';
import { hostsPage } from './list.js';

async function hostIn(c: Visit, read: Read = c.var.run): Promise<z.infer<typeof listHosts.output>[number]> {
  const host = (await read(listHosts)).find(({ name }) => name === c.req.param('name'));
  if (!host) throw new ReacherError('not_found', 'There is no such host');
  return host;
}

async function one(c: Visit): Promise<Response> {
  const host = await hostIn(c);
  const { name } = host;
  const path = href`/hosts/${name}`;
  return c.render(
    <Page title={name} lead={[addressOf(host), host.description].filter(Boolean).join(' · ')}>
      {host.warning && <p class="notice">{host.warning}</p>}
      <Card title="Rules" help="Those that match it by name, address, glob or tag.">
        <RuleTable rules={await c.var.run(listRules, { host: name })} at={path} empty="None, so nobody can use it." />
        <p class="row">
          <a href={href`/rules?host=${name}#add`}>Add a rule</a>·<a href={href`/audit?host=${name}`}>Its audit trail</a>
        </p>
      </Card>
      <Card title="Host key">
        <Facts of={{ Fingerprint: <HostKey {...host} /> }} />
        <Action to={`${path}/test`}>Test the login</Action>
        <Form action={`${path}/pin`} name="typed">
          <Fold summary="Pin a key yourself">
            <Field
              label="Its key"
              name="key"
              placeholder="SHA256:…"
              help="A fingerprint, or a line of ssh-keyscan."
              required
            />
            <button type="submit" class="quiet">
              Pin
            </button>
          </Fold>
        </Form>
      </Card>
      {await trustCard(c, host)}
      <Card title="Settings">
        <Form action={path} values={valuesOf(host)}>
          <HostFields />
          <button type="submit">Save</button>
        </Form>
        <Action to={`${path}/remove`} danger>
          Remove this host…
        </Action>
      </Card>
    </Page>,
  );
}

/** A tailnet device has a pin, but no page of its own. */
const isRegistered = async (c: Visit): Promise<boolean> =>
  (await c.var.run(listHosts)).some(({ name }) => name === c.req.param('name'));
const pageOf = async (c: Visit): Promise<Response> => ((await isRegistered(c)) ? one(c) : hostsPage(c));
const pathOf = async (c: Visit): Promise<string> =>
  (await isRegistered(c)) ? href`/hosts/${c.req.param('name') ?? ''}` : '/hosts';

export const hostPages = new Hono<MemberEnv>()
  .get('/:name', (c) => one(c))
  .post(
    '/:name',
    submits(one, async (c, sent) => {
      const question = { title: `Change where ${c.req.param('name')} is?`, yes: 'Save' };
      const { name } = await runAsking(c, editHost, c.req.param(), question, async (read) =>
        onlyEdited(hostOf(sent), editsIn(c, valuesOf(await hostIn(c, read)))),
      );
      return done(c, href`/hosts/${name}`, 'Saved.');
    }),
  )
  .post(
    '/:name/test',
    submits(pageOf, async (c) => {
      const { ok, login, error = '', hint } = await c.var.run(testHost, c.req.param());
      if (!ok) throw new ReacherError('invalid_input', error, { hint });
      return done(c, await pathOf(c), `It works: you log in as ${login}.`);
    }),
  )
  .post(
    '/:name/pin',
    submits(pageOf, async (c, { key, offered }) =>
      done(
        c,
        await pathOf(c),
        `Pinned ${(await c.var.run(pinHostKey, { ...c.req.param(), key, offered })).fingerprint}.`,
      ),
    ),
  )
  .post(
    '/:name/unpin',
    submits(pageOf, async (c) => {
      const { removed } = await runAsking(c, forgetHostKey, c.req.param(), {
        title: 'Forget this key?',
        yes: 'Forget',
        warning: 'Whatever key the machine shows at its next use will be trusted.',
      });
      return done(c, await pathOf(c), `Forgot the key of ${removed}.`);
    }),
  )
  .post(
    '/:name/remove',
    submits(one, async (c) => {
      const { removed } = await runAsking(c, removeHost, c.req.param(), {
        title: `Remove the host ${c.req.param('name')}?`,
        yes: 'Remove',
        warning: 'Its settings go, and nobody can reach it through Reacher. Nothing changes on the machine.',
      });
      return done(c, '/hosts', `Removed ${removed}.`);
    }),
  );
