import type { FC } from 'hono/jsx';
import type { ShownRule } from '../../team/rules/rules.js';
import { href } from '../context.js';
import { Badge, Exact, Sentence, Table } from '../display.js';
import { Action } from '../forms/form.js';

interface Props {
  rules: readonly ShownRule[];
  empty: string;
  removable?: boolean;
  /** Whether these are the visitor's own rules, of which they may end the timed ones that approvals gave them. */
  own?: boolean;
}

export const RuleTable: FC<Props> = ({ rules, empty, removable, own }) => (
  <Table
    rows={rules}
    empty={empty}
    columns={{
      Rule: ({ effect, sentence, timeLeft, problem }) => (
        <div class="stack">
          <p>
            <Badge word={effect} /> <Sentence text={sentence} /> {timeLeft && <Badge word={`${timeLeft} left`} />}
          </p>
          {problem && (
            <p class="notice bad">
              This rule does not work: <Exact text={problem} />.
            </p>
          )}
        </div>
      ),
    }}
    actions={({ id, source, answersOnly }) => {
      if (source === 'environment') return <span class="badge">from {id.split(':')[0]}</span>;
      if (own && answersOnly) return <Action to={href`/access/${id}/end`}>End now</Action>;
      return (
        removable && (
          <Action to={href`/rules/${id}/remove`} danger>
            Remove…
          </Action>
        )
      );
    }}
  />
);
