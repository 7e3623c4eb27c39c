import { Hono } from 'hono';
import type { FC } from 'hono/jsx';
import { opens, rulesOn } from '../../core/rule.js';
import { listConnections } from '../../team/apis/connections.js';
import { listOwnCredentials } from '../../team/apis/own-credentials.js';
import { countCalls } from '../../team/audit/audit.js';
import { listHosts } from '../../team/machines/hosts.js';
import { listMembers } from '../../team/people/members.js';
import { listGrants, listTokens } from '../../team/people/tokens.js';
import { listApprovals } from '../../team/rules/approvals.js';
import { listRules } from '../../team/rules/rules.js';
import { showSwitches } from '../../team/switches.js';
import { href, type MemberEnv, type Visit } from '../context.js';
import { Badge, Copy } from '../display.js';
import { Card, Page } from '../shell.js';
import { ApprovalTable } from './approvals.js';
import { Chart } from './audit/chart.js';
import { KeptNotice } from './audit/transcript.js';
import { PauseCard } from './pause.js';

/** The Credentials page lists the rest. */
const MAX_MISSING = 5;

interface Step {
  text: string;
  link: string;
  done: boolean;
}

async function stepsOf(c: Visit): Promise<Step[]> {
  const { run, member } = c.var;
  const own = { member: member.email };
  const [rules, grants, tokens, credentials] = await Promise.all([
    run(listRules, own),
    run(listGrants, own),
    run(listTokens, own),
    run(listOwnCredentials),
  ]);
  const open = new Set(rulesOn('connection', rules.filter(opens)).map(({ target }) => target.connection));
  const opened = rules.some(({ effect }) => effect !== 'deny');
  const hasTarget = async (): Promise<boolean> =>
    (await run(listConnections)).length > 0 || (await run(listHosts)).length > 0;
  const forAdmins = async (): Promise<Step[]> => [
    { text: 'Add an API or a host', link: '/connections#add', done: opened || (await hasTarget()) },
    { text: 'Invite the team', link: '/members', done: (await run(listMembers)).length > 1 },
    { text: 'Add a rule that opens something to you', link: '/rules#add', done: opened },
  ];
  return [
    ...(member.role === 'admin'
      ? await forAdmins()
      : [{ text: 'Have an admin open something to you', link: '/access', done: opened }]),
    ...credentials
      .filter(({ name, status }) => status === 'missing' && open.has(name))
      .slice(0, MAX_MISSING)
      .map(({ name }) => ({ text: `Add your credential for ${name}`, link: href`/credentials/${name}`, done: false })),
    { text: 'Connect Claude', link: '#connect', done: grants.length + tokens.length > 0 },
  ];
}

const Connect: FC<{ url: string }> = ({ url }) => (
  <Card id="connect" title="Your connector URL" help="The same for everyone. Each member signs in as themselves.">
    <Copy text={url} large />
    <div class="stack">
      <h3>Claude.ai</h3>
      <p>
        Open Settings, Connectors, Add custom connector. Paste the URL and press Connect.{' '}
        {!url.startsWith('https:') && (
          <span class="muted">It needs a public https address first: put a tunnel in front, and set PUBLIC_URL.</span>
        )}
      </p>
    </div>
    <div class="stack">
      <h3>Claude Code</h3>
      <Copy text={`claude mcp add --transport http reacher ${url}`} />
    </div>
    <div class="stack">
      <h3>
        curl, with a <a href="/clients">personal token</a>
      </h3>
      <Copy
        text={`curl ${url} -H "Authorization: Bearer $TOKEN" \\\n  -H 'Content-Type: application/json' -d '{"jsonrpc":"2.0","id":1,"method":"tools/list"}'`}
      />
    </div>
  </Card>
);

export const homePages = new Hono<MemberEnv>().get('/', async (c) => {
  const { run, member, publicUrl } = c.var;
  const [steps, waiting, days] = await Promise.all([
    stepsOf(c),
    run(listApprovals, { status: 'pending' }),
    run(countCalls),
  ]);
  return c.render(
    <Page title="Home">
      <KeptNotice days={(await run(showSwitches)).keepOutputDays} />
      {waiting.length > 0 && (
        <Card title="Waiting for approval">
          <ApprovalTable approvals={waiting} />
        </Card>
      )}
      <div class="columns">
        {steps.some(({ done }) => !done) && (
          <Card title="Left to set up">
            <ol class="steps">
              {steps.map(({ text, link, done }) => (
                <li>
                  <Badge word={done ? 'done' : 'to do'} />{' '}
                  {done ? <span class="muted">{text}</span> : <a href={link}>{text}</a>}
                </li>
              ))}
            </ol>
          </Card>
        )}
        <Card title={`${member.role === 'admin' ? "The team's" : 'Your'} calls, last ${days.length} days`}>
          <Chart days={days} />
        </Card>
      </div>
      <Connect url={`${publicUrl}/mcp`} />
      {member.role === 'admin' && !c.var.pause.paused && <PauseCard />}
    </Page>,
  );
});
