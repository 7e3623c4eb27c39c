import { Hono } from 'hono';
import type { FC } from 'hono/jsx';
import type { z } from 'zod';
import { ReacherError } from '../../core/errors.js';
import type { ByField } from '../../core/fields.js';
import type { Host } from '../../core/host.js';
import { forgetHostKey, listHostKeys, pinHostKey } from '../../team/machines/host-keys.js';
import { testHost } from '../../team/machines/host-tests.js';
import { addHost, editHost, listHosts, removeHost } from '../../team/machines/hosts.js';
import { href, type MemberEnv, type Visit } from '../context.js';
import { Facts, Table } from '../display.js';
import { editsIn, onlyEdited } from '../forms/edits.js';
import { Field, Select } from '../forms/fields.js';
import { Action, Form } from '../forms/form.js';
import { runAsking } from '../forms/question.js';
import { itemsOf, type Values } from '../forms/sent.js';
import { submits } from '../forms/submit.js';
import { done } from '../notice.js';
import { Card, Page } from '../shell.js';
import { hostImportPages, hostTestPages } from './host-batches.js';
import { audienceOptions, FirstRule, firstRule } from './rule-form.js';
import { sshAuthorityPages, trustCard } from './ssh-authority.js';

const SYSTEMS = [
  ['posix', 'Linux, macOS or BSD'],
  ['windows', 'Windows'],
] as const;

const ALGORITHMS = [
  ['false', 'Current ones only'],
  ['true', 'Weak ones too, for old equipment'],
] as const;

const hostOf = ({
  address,
  port = '22',
  login = '',
  os,
  tags,
  via = '',
  description = '',
  legacyAlgorithms = 'false',
}: Values): ByField<Omit<Host, 'name'>> => ({
  address,
  port,
  login,
  os,
  tags: itemsOf(tags),
  via,
  description,
  legacyAlgorithms,
});

const valuesOf = (host: Host): ByField<Omit<Host, 'name'>, string> => ({
  address: host.address,
  port: String(host.port),
  login: host.login ?? '',
  os: host.os,
  tags: host.tags.join(', '),
  via: host.via ?? '',
  description: host.description ?? '',
  legacyAlgorithms: String(host.legacyAlgorithms),
});

const HostFields: FC<{ isNew?: boolean }> = ({ isNew }) => (
  <div class="fields">
    {isNew && <Field label="Name" name="name" placeholder="web-1" required />}
    <Field label="Address" name="address" placeholder="web-1.example.com" required />
    <Field label="Port" name="port" placeholder="22" inputmode="numeric" />
    <Field label="Default login" name="login" placeholder="deploy" />
    <Select label="System" name="os" options={SYSTEMS} />
    <Field label="Tags" name="tags" placeholder="prod, web" />
    <Field label="Reached through" name="via" placeholder="a bastion's name" />
    <Field label="Description" name="description" placeholder="what Claude should know" />
    <Select label="Algorithms" name="legacyAlgorithms" options={ALGORITHMS} />
  </div>
);

const HostKey: FC<{ name: string; fingerprint: string | null; offered: string | null }> = ({
  name,
  fingerprint,
  offered,
}) => (
  <div class="stack">
    <span>{fingerprint ? <code>{fingerprint}</code> : <span class="muted">Not yet: pinned at first use</span>}</span>
    {offered && (
      <div class="notice bad stack">
        <p>
          It now shows <code>{offered}</code>, and is refused. Accept that only if you know why it changed.
        </p>
        <Action to={href`/hosts/${name}/pin`} fields={{ key: offered }} danger>
          Accept the new key
        </Action>
      </div>
    )}
  </div>
);

async function list(c: Visit): Promise<Response> {
  const devices = (await c.var.run(listHostKeys)).filter(({ via }) => via === 'tailnet');
  return c.render(
    <Page title="Hosts" lead="Machines that ssh_exec can reach. A tailnet's devices need no entry here, only a rule.">
      <Card>
        <Table
          rows={await c.var.run(listHosts)}
          empty="No hosts yet."
          columns={{
            Name: ({ name, tags }) => (
              <>
                <a href={href`/hosts/${name}`}>{name}</a> <small>{tags.map((tag) => `tag:${tag}`).join(' ')}</small>
              </>
            ),
            Address: ({ login, address, port, via }) =>
              `${login ? `${login}@` : ''}${address}:${port}${via ? ` via ${via}` : ''}`,
            Fingerprint: (host) => <HostKey {...host} />,
          }}
          actions={({ name }) => <Action to={href`/hosts/${name}/test`}>Test</Action>}
        />
        <div class="row">
          <a href="/hosts/_import">Import from a file</a>·<a href="/hosts/_test">Test several</a>·
          <a href="/hosts/_authority">SSH authority</a>
        </div>
      </Card>
      {devices.length > 0 && (
        <Card title="Pinned tailnet devices">
          <Table
            rows={devices}
            empty=""
            columns={{ Name: ({ name }) => name, Fingerprint: (device) => <HostKey {...device} /> }}
            actions={({ name }) => (
              <Action to={href`/hosts/${name}/unpin`} danger>
                Forget…
              </Action>
            )}
          />
        </Card>
      )}
      <Card id="add" title="Add a host" help="Its page then shows the sshd lines that let every member in.">
        <Form action="/hosts">
          <HostFields isNew />
          <FirstRule audiences={await audienceOptions(c)} />
          <button type="submit">Add host</button>
        </Form>
      </Card>
    </Page>,
  );
}

async function hostIn(c: Visit): Promise<z.infer<typeof listHosts.output>[number]> {
  const host = (await c.var.run(listHosts)).find(({ name }) => name === c.req.param('name'));
  if (!host) throw new ReacherError('not_found', 'There is no such host');
  return host;
}

async function one(c: Visit): Promise<Response> {
  const host = await hostIn(c);
  const { name, address, port } = host;
  const path = href`/hosts/${name}`;
  return c.render(
    <Page title={name} lead={`${address}:${port}`}>
      <Card title="Host key">
        <Facts of={{ Fingerprint: <HostKey {...host} /> }} />
        <div class="row">
          <Action to={`${path}/test`}>Test the login</Action>
          <a href={href`/rules?host=${name}#add`}>Add a rule</a>
        </div>
        <Form action={`${path}/pin`} name="typed">
          <Field
            label="Pin a key yourself"
            name="key"
            placeholder="SHA256:…"
            help="A fingerprint, or a line of ssh-keyscan."
            required
          />
          <button type="submit" class="quiet">
            Pin
          </button>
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

export const hostsPages = new Hono<MemberEnv>()
  .get('/', (c) => list(c))
  .post(
    '/',
    submits(list, async (c, sent) => {
      const { name } = await c.var.run(addHost, { name: sent.name, ...hostOf(sent) });
      return done(c, '/hosts', `Added ${name}. ${await firstRule(c, sent, { host: name })}`);
    }),
  )
  // No host's name begins with an underscore.
  .route('/_import', hostImportPages)
  .route('/_test', hostTestPages)
  .route('/_authority', sshAuthorityPages)
  .get('/:name', (c) => one(c))
  .post(
    '/:name',
    submits(one, async (c, sent) => {
      const changes = onlyEdited(hostOf(sent), editsIn(c, valuesOf(await hostIn(c))));
      return done(c, href`/hosts/${(await c.var.run(editHost, { ...c.req.param(), ...changes })).name}`, 'Saved.');
    }),
  )
  .post(
    '/:name/test',
    submits(list, async (c) => {
      const { ok, login, error = '', hint } = await c.var.run(testHost, c.req.param());
      if (!ok) throw new ReacherError('invalid_input', error, { hint });
      return done(c, '/hosts', `It works: you log in as ${login}.`);
    }),
  )
  .post(
    '/:name/pin',
    submits(
      (c) => (c.var.sent._form === 'typed' ? one(c) : list(c)),
      async (c, { key }) =>
        done(c, '/hosts', `Pinned ${(await c.var.run(pinHostKey, { ...c.req.param(), key })).fingerprint}.`),
    ),
  )
  .post(
    '/:name/unpin',
    submits(list, async (c) => {
      const { removed } = await runAsking(c, forgetHostKey, c.req.param(), {
        title: 'Forget this key?',
        yes: 'Forget',
        warning: 'Whatever key the machine shows at its next use will be trusted.',
      });
      return done(c, '/hosts', `Forgot the key of ${removed}.`);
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
