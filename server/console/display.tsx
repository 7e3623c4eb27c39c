import type { Child, FC } from 'hono/jsx';
import type { JSX } from 'hono/jsx/jsx-runtime';
import { inUtc } from '../core/formats/durations.js';
import { visible } from '../core/formats/text.js';

export interface TableProps<Row> {
  rows: readonly Row[];
  /** Cells by heading. */
  columns: Record<string, (row: Row) => Child>;
  actions?: (row: Row) => Child;
  /** Shown instead of an empty table. */
  empty: Child;
}

/** On a phone each row becomes a block, and each cell shows its heading. */
export function Table<Row>({ rows, columns, actions, empty }: TableProps<Row>): JSX.Element {
  if (rows.length === 0) return <p class="empty">{empty}</p>;
  return (
    <table class="rows">
      <thead>
        <tr>
          {Object.keys(columns).map((heading) => (
            <th scope="col">{heading}</th>
          ))}
          {actions && (
            <th scope="col">
              <span class="unseen">Actions</span>
            </th>
          )}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr>
            {Object.entries(columns).map(([heading, cell]) => (
              <td data-label={heading}>{cell(row)}</td>
            ))}
            {actions && (
              <td class="actions">
                <div class="row">{actions(row)}</div>
              </td>
            )}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** Terms and their values. One without a value is left out. */
export const Facts: FC<{ of: Record<string, Child> }> = ({ of }) => (
  <dl>
    {Object.entries(of).map(
      ([term, value]) =>
        value && (
          <>
            <dt>{term}</dt>
            <dd>{value}</dd>
          </>
        ),
    )}
  </dl>
);

const TONES = {
  good: [
    'allow',
    'ok',
    'active',
    'approved',
    'used',
    'done',
    'stored',
    'yours',
    'shared',
    'environment',
    'running',
    'pinned',
  ],
  warn: ['ask', 'pending', 'invited', 'unknown', 'to do', 'missing', 'failed'],
  bad: ['deny', 'denied', 'refused', 'crashed', 'disabled', 'changed'],
};

/** A status, coloured by what the word means. */
export const Badge: FC<{ word: string }> = ({ word }) => {
  const [tone = ''] = Object.entries(TONES).find(([, words]) => words.includes(word)) ?? [];
  return <span class={`badge ${tone}`}>{word.replaceAll('_', ' ')}</span>;
};

/** Without a script the reader's time zone is unknown, so times are in UTC, and say so. */
export const When: FC<{ at: Date | null | undefined; seconds?: boolean; never?: string }> = ({
  at,
  seconds,
  never = 'never',
}) => (at ? <time datetime={at.toISOString()}>{inUtc(at, { seconds })}</time> : <span class="muted">{never}</span>);

/** Someone else's text, with its control and direction characters spelt out and marked. */
export const Exact: FC<{ text: string }> = ({ text }) => (
  <>
    {visible(text)
      .split(/(‹U\+[\dA-F]+›)/)
      .map((part, index) => (index % 2 ? <mark>{part}</mark> : part))}
  </>
);

export function shortened(text: string, most: number): string {
  return (text.length > most ? `${text.slice(0, most)}…` : text).toWellFormed();
}

/** Someone else's text on one line, with a sign where its lines end and where it is cut. */
export const Line: FC<{ text: string; most?: number }> = ({ text, most = Infinity }) => (
  <>
    {shortened(text, most)
      .split('\n')
      .map((line, index) => (
        <>
          {index > 0 && <mark title="A new line">↵</mark>}
          <Exact text={line} />
        </>
      ))}
  </>
);

/** One click selects all of it. */
export const Copy: FC<{ text: string; large?: boolean }> = ({ text, large }) => (
  <pre class={large ? 'copy large' : 'copy'}>{text}</pre>
);

/** A command in backticks. Backticks of its own usually come in pairs, so that reading is tried first. */
const QUOTED = /(?<=^|[\s("])`((?:[^`]|`[^`]*`)+?|.+?)`(?=$|[\s.,:;)"…])/s;

/** A sentence, such as a rule or a reason, whose commands stand in backticks. */
export const Sentence: FC<{ text: string }> = ({ text }) => (
  <>
    {text.split(QUOTED).map((part, index) =>
      index % 2 ? (
        <code>
          <Line text={part} />
        </code>
      ) : (
        <Exact text={part} />
      ),
    )}
  </>
);

export const Tabs: FC<{ links: Record<string, string>; current: string }> = ({ links, current }) => (
  <div class="tabs">
    {Object.entries(links).map(([label, href]) => (
      <a href={href} aria-current={label === current ? 'true' : undefined}>
        {label}
      </a>
    ))}
  </div>
);
