import { Hono } from 'hono';
import type { FC } from 'hono/jsx';
import { ReacherError } from '../../core/errors.js';
import type { ByField } from '../../core/fields.js';
import type { Host } from '../../core/host.js';
import { forgetHostKey, listHostKeys, pinHostKey } from '../../team/machines/host-keys.js';
import { testHost } from '../../team/machines/host-tests.js';
import { addHost, editHost, listHosts, removeHost } from '../../team/machines/hosts.js';
import { href, type MemberEnv, type Visit } from '../context.js';
import { Facts, Table } from '../display.js';
import { Action, Confirm, type Failed, Field, Form, itemsOf, Select, submits } from '../forms.js';
import { done } from '../notice.js';
import { Card, Page } from '../shell.js';
import { hostImportPages, hostTestPages } from './host-batches.js';
import { audienceOptions, FirstRule, firstRule } from './rule-form.js';

type Values = Record<string, string | undefined>;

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
  port,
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

const HostFields: FC<{ values: Values; isNew?: boolean }> = ({ values, isNew }) => (
  <div class="fields">
    {isNew && <Field label="Name" name="name" value={values.name} placeholder="web-1" required />}
    <Field label="Address" name="address" value={values.address} placeholder="web-1.example.com" required />
    <Field label="Port" name="port" value={values.port ?? '22'} inputmode="numeric" />
    <Field label="Default login" name="login" value={values.login} placeholder="deploy" />
    <Select label="System" name="os" options={SYSTEMS} value={values.os} />
    <Field label="Tags" name="tags" value={values.tags} placeholder="prod, web" />
    <Field label="Reached through" name="via" value={values.via} placeholder="a bastion's name" />
    <Field label="Description" name="description" value={values.description} placeholder="what Claude should know" />
    <Select label="Algorithms" name="legacyAlgorithms" options={ALGORITHMS} value={values.legacyAlgorithms} />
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

async function list(c: Visit, { error, sent = {} }: Failed = {}): Promise<Response> {
  const devices = (await c.var.run(listHostKeys)).filter(({ via }) => via === 'tailnet');
  return c.render(
    <Page
      title="Hosts"
      lead="Machines that ssh_exec can reach. A tailnet's devices need no entry here, only a rule."
      error={error}
    >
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
          <a href="/hosts/_import">Import from a file</a>·<a href="/hosts/_test">Test several</a>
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
                Forget
              </Action>
            )}
          />
        </Card>
      )}
      <Card
        id="add"
        title="Add a host"
        help="Each member installs their own public key on it; theirs is under Credentials."
      >
        <Form action="/hosts">
          <HostFields values={sent} isNew />
          <FirstRule audiences={await audienceOptions(c)} values={sent} />
          <button type="submit">Add host</button>
        </Form>
      </Card>
    </Page>,
  );
}

async function one(c: Visit, { error, sent }: Failed = {}): Promise<Response> {
  const host = (await c.var.run(listHosts)).find(({ name }) => name === c.req.param('name'));
  if (!host) throw new ReacherError('not_found', 'There is no such host');
  const { name, address, port } = host;
  const path = href`/hosts/${name}`;
  return c.render(
    <Page title={name} lead={`${address}:${port}`} error={error}>
      <Card title="Host key">
        <Facts of={{ Fingerprint: <HostKey {...host} /> }} />
        <div class="row">
          <Action to={`${path}/test`}>Test the login</Action>
          <a href={href`/rules?host=${name}#add`}>Add a rule</a>
        </div>
        <Form action={`${path}/pin`}>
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
      <Card title="Settings">
        <Form action={path}>
          <HostFields values={sent?.address ? sent : valuesOf(host)} />
          <button type="submit">Save</button>
        </Form>
        <Confirm to={`${path}/remove`} label="Remove this host">
          Its pinned key and the rules that open it by name go too.
        </Confirm>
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
  .get('/:name', (c) => one(c))
  .post(
    '/:name',
    submits(one, async (c, sent) =>
      done(c, href`/hosts/${(await c.var.run(editHost, { ...c.req.param(), ...hostOf(sent) })).name}`, 'Saved.'),
    ),
  )
  .post(
    '/:name/test',
    submits(list, async (c) => {
      const { ok, login, error = '', hint } = await c.var.run(testHost, c.req.param());
      if (!ok) throw new ReacherError('invalid_input', error, { hint });
      return done(c, '/hosts', `It works: your key logs in as ${login}.`);
    }),
  )
  .post(
    '/:name/pin',
    submits(list, async (c, { key }) =>
      done(c, '/hosts', `Pinned ${(await c.var.run(pinHostKey, { ...c.req.param(), key })).fingerprint}.`),
    ),
  )
  .post(
    '/:name/unpin',
    submits(list, async (c) =>
      done(c, '/hosts', `Forgot the key of ${(await c.var.run(forgetHostKey, c.req.param())).removed}.`),
    ),
  )
  .post(
    '/:name/remove',
    submits(list, async (c) => done(c, '/hosts', `Removed ${(await c.var.run(removeHost, c.req.param())).removed}.`)),
  );
