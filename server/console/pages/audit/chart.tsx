import type { FC } from 'hono/jsx';
import type { z } from 'zod';
import type { countCalls } from '../../../team/audit/audit.js';

type Days = z.infer<typeof countCalls.output>;
type Outcome = keyof Days[number]['outcomes'];

const SERIES: { label: string; fill: string; outcomes: Outcome[] }[] = [
  { label: 'Succeeded', fill: 'fill-good', outcomes: ['ok', 'dry_run'] },
  { label: 'Asked', fill: 'fill-plain', outcomes: ['pending', 'approved', 'denied', 'expired'] },
  { label: 'Failed', fill: 'fill-warn', outcomes: ['failed', 'invalid', 'crashed'] },
  { label: 'Running or unknown', fill: 'fill-open', outcomes: ['running', 'unknown'] },
  { label: 'Refused', fill: 'fill-bad', outcomes: ['refused'] },
];

const sum = (numbers: number[]): number => numbers.reduce((a, b) => a + b, 0);
const countOf = (days: Days, outcomes: Outcome[]): number =>
  sum(days.flatMap((day) => outcomes.map((it) => day.outcomes[it])));
const dateOf = (day: Days[number] | undefined): string => day?.start.toISOString().slice(0, 10) ?? '';

/** Stacked bars, one a day. Sizes are attributes, because the policy forbids inline styles. */
export const Chart: FC<{ days: Days }> = ({ days }) => {
  const most = Math.max(...days.map(({ total }) => total));
  if (most === 0) return <p class="empty">No calls yet.</p>;
  return (
    <div class="stack">
      <svg class="chart" viewBox={`0 0 ${days.length} ${most}`} preserveAspectRatio="none" role="img">
        <title>Calls a day, by outcome</title>
        {days.map((day, x) => {
          const counts = SERIES.map(({ outcomes }) => countOf([day], outcomes));
          return SERIES.map(({ label, fill }, i) => (
            <rect class={fill} x={x + 0.12} width={0.76} y={most - sum(counts.slice(0, i + 1))} height={counts[i]}>
              <title>{`${dateOf(day)}: ${counts[i]} ${label.toLowerCase()}`}</title>
            </rect>
          ));
        })}
      </svg>
      <small class="axis">
        <span>{dateOf(days[0])}</span>
        <span>busiest day: {most}</span>
        <span>today</span>
      </small>
      <div class="row legend">
        {SERIES.map(({ label, fill, outcomes }) => (
          <span>
            <svg class="swatch" viewBox="0 0 1 1" aria-hidden="true">
              <rect class={fill} width="1" height="1" rx="0.2" />
            </svg>
            {label} <strong>{String(countOf(days, outcomes))}</strong>
          </span>
        ))}
      </div>
    </div>
  );
};
