import type { FC } from 'hono/jsx';
import type { z } from 'zod';
import type { showApproval } from '../../team/rules/approvals.js';
import { Exact, Facts, Sentence } from '../display.js';
import { FileChange } from '../file-change.js';
import { SentFiles } from '../sent-files.js';
import { Card } from '../shell.js';

export type ShownApproval = z.infer<typeof showApproval.output>;
type Planned = ShownApproval['actions'][number];

const Place: FC<Planned> = ({ where, action: { login, endpoint, cwd } }) => (
  <p>
    on{' '}
    <strong>
      <Exact text={where} />
    </strong>
    {typeof login === 'string' && (
      <>
        {' '}
        as{' '}
        <strong>
          <Exact text={login} />
        </strong>
      </>
    )}
    {typeof cwd === 'string' && (
      <>
        {' '}
        in{' '}
        <code>
          <Exact text={cwd} />
        </code>
      </>
    )}
    {typeof endpoint === 'string' && (
      <small>
        {' '}
        (<Exact text={endpoint} />)
      </small>
    )}
  </p>
);

/** One thing that will run, with every place where it will. */
const Step: FC<{ planned: Planned; places: Planned[] }> = ({ planned, places }) => (
  <div class="stack">
    <pre class="large">
      <Exact text={planned.what} />
    </pre>
    {places.map((place) => (
      <Place {...place} />
    ))}
    <SentFiles files={planned.action.files} />
    <FileChange change={planned.action.change} />
  </div>
);

/** Runs of actions that do the same thing, as those of a command for many hosts do. */
function stepsOf(actions: Planned[]): { planned: Planned; places: Planned[] }[] {
  const steps: { planned: Planned; places: Planned[] }[] = [];
  for (const planned of actions) {
    const last = steps.at(-1);
    if (last?.planned.what === planned.what) last.places.push(planned);
    else steps.push({ planned, places: [planned] });
  }
  return steps;
}

/** The field of an action that shows each argument. An argument is not repeated if that field is exactly the same. */
const SHOWN_AS: Record<string, string> = {
  command: 'command',
  url: 'url',
  method: 'method',
  hostname: 'host',
  user: 'login',
  cwd: 'cwd',
};

/** These say only how a call is run or answered, so they are folded away. Any other argument is in plain sight. */
const HANDLING = ['hostname', 'shell', 'wait', 'timeout', 'format'];

/** The diff of a file shows these already, so they are folded away too. */
const IN_CHANGE = ['path', 'content', 'edit', 'revision', 'file'];

const Arguments: FC<{ of: [string, string][] }> = ({ of }) =>
  of.length > 0 ? (
    <Facts
      of={Object.fromEntries(
        of.map(([name, value]) => [
          name,
          <pre>
            <Exact text={value} />
          </pre>,
        ]),
      )}
    />
  ) : null;

/** What the call changes and why it asks, and then everything else that it sends, such as a body. */
export const CallCard: FC<{ approval: ShownApproval }> = ({ approval: { actions, reason, arguments: given } }) => {
  const others = Object.entries(given).filter(
    ([name, value]) => !actions.some(({ action }) => action[SHOWN_AS[name] ?? ''] === value),
  );
  const folded = actions.some(({ action }) => action.change) ? [...HANDLING, ...IN_CHANGE] : HANDLING;
  const handling = others.filter(([name]) => folded.includes(name));
  return (
    <Card title={actions.some(({ action }) => action.writes) ? 'What changes' : 'What it reads'}>
      {stepsOf(actions).map((step) => (
        <Step {...step} />
      ))}
      <p class="notice">
        <strong>Why it asks:</strong> <Sentence text={reason} />.
      </p>
      <Arguments of={others.filter((it) => !handling.includes(it))} />
      {handling.length > 0 && (
        <details>
          <summary>Its other arguments</summary>
          <Arguments of={handling} />
        </details>
      )}
    </Card>
  );
};
