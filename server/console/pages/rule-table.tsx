import type { FC } from 'hono/jsx';
import { describeRule, type Rule } from '../../core/rule.js';
import { href } from '../context.js';
import { Badge, Sentence, Table } from '../display.js';
import { Action } from '../forms.js';

export const RuleTable: FC<{ rules: readonly Rule[]; empty: string; removable?: boolean }> = ({
  rules,
  empty,
  removable,
}) => (
  <Table
    rows={rules}
    empty={empty}
    columns={{
      Rule: (rule) => (
        <>
          <Badge word={rule.effect} /> <Sentence text={describeRule(rule)} />
        </>
      ),
    }}
    actions={({ id, source }) =>
      source === 'environment' ? (
        <span class="badge">from {id.split(':')[0]}</span>
      ) : (
        removable && (
          <Action to={href`/rules/${id}/remove`} danger>
            Remove
          </Action>
        )
      )
    }
  />
);
