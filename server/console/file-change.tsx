import type { FC } from 'hono/jsx';
import { z } from 'zod';
import { Exact } from './display.js';

const changeSchema = z.object({
  diff: z.string().optional(),
  against: z.string().optional(),
  realPath: z.string().optional(),
  isAsGiven: z.boolean().optional(),
  replacesAll: z.boolean().optional(),
});

const CLASSES: Record<string, string> = { '+': 'added', '-': 'removed', '@': 'place' };

/** Lines of one kind share an element, so that a long diff stays a small page. Tabs and CRLF are ordinary in a file. */
export const Diff: FC<{ text: string }> = ({ text }) => (
  <pre class="diff">
    {(text.replace(/^--- .*\n\+\+\+ .*\n/, '').match(/(.)[^\n]*\n?(?:\1[^\n]*\n?){0,500}/gs) ?? []).map((lines) => (
      <span class={CLASSES[lines.charAt(0)] ?? 'same'}>
        {lines
          .split(/(\t+|\r(?=\n))/)
          .map((part, index) => (index % 2 ? part.replace('\r', '␍') : <Exact text={part} />))}
      </span>
    ))}
  </pre>
);

/** What a write does to its file, and which state of the file its approval holds for. */
export const FileChange: FC<{ change: unknown }> = ({ change }) => {
  if (change === undefined) return null;
  const { diff, against, realPath, isAsGiven, replacesAll } = changeSchema.parse(change);
  return (
    <>
      {diff && <Diff text={diff} />}
      <p>
        <small>
          {realPath && (
            <>
              The file is{' '}
              <code>
                <Exact text={realPath} />
              </code>
              .{' '}
            </>
          )}
          {diff === '' && 'No line that can be shown changes. '}
          {replacesAll && 'All that it holds now is replaced. '}
          {isAsGiven && 'Reading it needs approval too, so this is the change as it was given. '}
          <Exact text={holdsFor(against)} />
        </small>
      </p>
    </>
  );
};

function holdsFor(against: string | undefined): string {
  if (against === undefined) return 'This replaces whatever the file holds. The rules do not let it be read first.';
  if (against === 'nothing') return 'This creates it, and is not done if it exists by then.';
  return `This holds for revision ${against} alone, and is not done if the file has changed by then.`;
}
