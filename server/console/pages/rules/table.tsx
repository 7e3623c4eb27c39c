import type { FC } from 'hono/jsx';
import type { ShownRule } from '../../../team/rules/shown.js';
import { href } from '../../context.js';
import { Badge, Exact, Sentence } from '../../display.js';
import { Action } from '../../forms/form.js';
import { List } from '../../list.js';

interface Props {
  rules: readonly ShownRule[];
  at: string;
  empty: string;
  /** Whether these are the visitor's own rules, of which they may only end the timed ones that approvals gave them. */
  own?: boolean;
}

/** Rules that do not work come first, and then the timed ones. */
const urgencyOf = ({ problem, warning, until }: ShownRule): number => (problem || warning ? 2 : Number(Boolean(until)));

export const RuleText: FC<ShownRule> = ({ effect, sentence, timeLeft, problem, warning }) => (
  <div class="rule">
    <Badge word={effect} />
    <div class="stack">
      <p>
        <Sentence text={sentence} /> {timeLeft && <Badge word={`${timeLeft} left`} />}
      </p>
      {problem && (
        <p class="notice bad">
          This rule does not work: <Exact text={problem} />.
        </p>
      )}
      {warning && (
        <p class="notice">
          <Sentence text={warning} />
        </p>
      )}
    </div>
  </div>
);

export const RuleTable: FC<Props> = ({ rules, at, empty, own }) => (
  <List
    noun="rules"
    at={at}
    rows={rules.toSorted((a, b) => urgencyOf(b) - urgencyOf(a))}
    words={({ effect, sentence, id }) => [effect, sentence, id.includes(':') ? id.split(':')[0] : '']}
    empty={empty}
    columns={{ Rule: (rule) => <RuleText {...rule} /> }}
    actions={({ id, source, answersOnly }) => {
      if (source === 'environment') return <span class="badge">from {id.split(':')[0]}</span>;
      if (own) return answersOnly && <Action to={href`/access/${id}/end`}>End now</Action>;
      return (
        <>
          {!answersOnly && (
            <a class="button quiet" href={href`/rules/${id}?back=${at}`}>
              Edit
            </a>
          )}
          <Action to={href`/rules/${id}/remove?back=${at}`} danger>
            Remove…
          </Action>
        </>
      );
    }}
  />
);
