import { Hono } from 'hono';
import type { Child } from 'hono/jsx';
import { AUTHORITY_FILE, sshdLines, WINDOWS_AUTHORITY_FILE } from '../../../core/formats/sshd-config.js';
import type { Host } from '../../../core/host.js';
import { retireSshAuthority, rotateSshAuthority, showSshAuthority } from '../../../team/machines/ssh-authority.js';
import type { MemberEnv, Visit } from '../../context.js';
import { Copy, Facts, When } from '../../display.js';
import { Action } from '../../forms/form.js';
import { runAsking } from '../../forms/question.js';
import { submits } from '../../forms/submit.js';
import { done } from '../../notice.js';
import { Card, Page } from '../../shell.js';

const PATH = '/hosts/_authority';

/** What to put on one host so that it lets every member in. */
export async function trustCard(c: Visit, { login, os }: Host): Promise<Child> {
  const { publicKey } = await c.var.run(showSshAuthority);
  const file = os === 'windows' ? WINDOWS_AUTHORITY_FILE : AUTHORITY_FILE;
  return (
    <Card
      title="Let every member in"
      help="A host that trusts the team's certificate authority needs no member's key, and its log names each member."
    >
      <p>
        Save this as <code>{file}</code> on the host:
      </p>
      <Copy text={publicKey} />
      <p>
        End its <code>sshd_config</code> with these lines, and reload sshd:
      </p>
      <Copy text={sshdLines(login ?? 'LOGIN', file)} />
      <p>
        Certificates then open only the logins after <code>Match User</code>, which takes a list with commas. Without
        that line they open any login that a rule allows, root included. <a href={PATH}>Rotate the authority's key</a>
      </p>
    </Card>
  );
}

async function page(c: Visit): Promise<Response> {
  const { publicKey, fingerprint, createdAt, previous } = await c.var.run(showSshAuthority);
  return c.render(
    <Page title="SSH authority" lead="It signs a short-lived certificate for each login to a host.">
      <Card title="Public key" help="Each host's page has the lines that make its sshd trust this key.">
        <Copy text={publicKey} />
        <Facts of={{ Fingerprint: <code>{fingerprint}</code>, Made: <When at={createdAt} /> }} />
        {!previous && (
          <Action to={`${PATH}/rotate`} danger>
            Make a new key…
          </Action>
        )}
      </Card>
      {previous && (
        <Card title="Previous key" help="Logins still use it too. Put the new key in its place on each host.">
          <Facts of={{ Fingerprint: <code>{previous.fingerprint}</code>, Made: <When at={previous.createdAt} /> }} />
          <Action to={`${PATH}/retire`} danger>
            Retire the previous key…
          </Action>
        </Card>
      )}
    </Page>,
  );
}

export const sshAuthorityPages = new Hono<MemberEnv>()
  .get('/', (c) => page(c))
  .post(
    '/rotate',
    submits(page, async (c) => {
      const { fingerprint } = await runAsking(
        c,
        rotateSshAuthority,
        {},
        {
          title: 'Make a new key?',
          yes: 'Make it',
          warning: 'Every host will need the new key. Logins use both until you retire the present one.',
        },
      );
      return done(c, PATH, `The new key is ${fingerprint}.`);
    }),
  )
  .post(
    '/retire',
    submits(page, async (c) => {
      await runAsking(
        c,
        retireSshAuthority,
        {},
        {
          title: 'Retire the previous key?',
          yes: 'Retire',
          warning: 'It is deleted. A host that trusts only that key will refuse every certificate.',
        },
      );
      return done(c, PATH, 'Retired the previous key.');
    }),
  );
