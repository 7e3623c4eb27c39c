import { Hono } from 'hono';
import { listHostKeys } from '../../../team/machines/host-keys.js';
import { addHost, listHosts } from '../../../team/machines/hosts.js';
import { href, type MemberEnv, type Visit } from '../../context.js';
import { Badge } from '../../display.js';
import { Action, Form } from '../../forms/form.js';
import { submits } from '../../forms/submit.js';
import { List } from '../../list.js';
import { done } from '../../notice.js';
import { Card, Page } from '../../shell.js';
import { audienceOptions } from '../rules/audience.js';
import { FirstRule, firstRule } from '../rules/first.js';
import { sshAuthorityPages } from './authority.js';
import { addressOf, HostFields, HostKey, hostOf } from './fields.js';
import { hostImportPages } from './import.js';
import { hostTestPages } from './tests.js';

/** Hosts whose key has changed come first, so that paging does not hide them. */
const changedFirst = (a: { offered: unknown }, b: { offered: unknown }): number =>
  Number(!a.offered) - Number(!b.offered);

/** Puts web-2 before web-10. */
const inNumberOrder = new Intl.Collator('en', { numeric: true }).compare;

export async function hostsPage(c: Visit): Promise<Response> {
  const hosts = await c.var.run(listHosts);
  const devices = (await c.var.run(listHostKeys)).filter(({ via }) => via === 'tailnet');
  return c.render(
    <Page
      title="Hosts"
      links={{
        'Add a host': '/hosts#add',
        'Import from a file': '/hosts/_import',
        'Test several': '/hosts/_test',
        'SSH authority': '/hosts/_authority',
      }}
      lead="Machines that ssh_exec can reach. A tailnet's devices need no entry here, only a rule."
    >
      <Card>
        <List
          noun="hosts"
          at="/hosts"
          rows={hosts.toSorted((a, b) => changedFirst(a, b) || inNumberOrder(a.name, b.name))}
          words={(host) => [
            host.name,
            addressOf(host),
            host.description,
            host.os,
            ...host.tags.map((tag) => `tag:${tag}`),
          ]}
          empty="No hosts yet."
          columns={{
            Name: ({ name, tags }) => (
              <>
                <a href={href`/hosts/${name}`}>{name}</a> <small>{tags.map((tag) => `tag:${tag}`).join(' ')}</small>
              </>
            ),
            Address: (host) => (
              <>
                {addressOf(host)} {host.warning && <span class="badge warn">no login</span>}
                {host.description && <small>{host.description}</small>}
              </>
            ),
            Key: ({ fingerprint, offered }) => (
              <Badge word={offered ? 'changed' : fingerprint ? 'pinned' : 'not yet pinned'} />
            ),
          }}
          actions={({ name }) => <Action to={href`/hosts/${name}/test`}>Test</Action>}
        />
      </Card>
      {devices.length > 0 && (
        <Card title="Pinned tailnet devices">
          <List
            noun="devices"
            at="/hosts"
            rows={devices.toSorted(changedFirst)}
            words={({ name }) => [name]}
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
          <FirstRule audiences={await audienceOptions(c.var.run)} />
          <button type="submit">Add host</button>
        </Form>
      </Card>
    </Page>,
  );
}

export const hostsPages = new Hono<MemberEnv>()
  .get('/', hostsPage)
  .post(
    '/',
    submits(hostsPage, async (c, sent) => {
      const addRules = await firstRule(c, sent);
      const { name } = await c.var.run(addHost, { name: sent.name, ...hostOf(sent) });
      // The host's page shows the warnings, on the host and on its rules.
      return done(c, href`/hosts/${name}`, `Added ${name}. ${(await addRules({ host: name })).notice}`);
    }),
  )
  // No host's name begins with an underscore.
  .route('/_import', hostImportPages)
  .route('/_test', hostTestPages)
  .route('/_authority', sshAuthorityPages);
