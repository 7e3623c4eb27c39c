import { Hono } from 'hono';
import { raw } from 'hono/html';
import type { FC } from 'hono/jsx';
import type { z } from 'zod';
import { visible } from '../../../core/formats/text.js';
import { noteHistory, showNote } from '../../../team/notes/reads.js';
import { eraseNote, removeNote, restoreNote } from '../../../team/notes/writes.js';
import { href, type MemberEnv, type Visit } from '../../context.js';
import { Exact, Facts, Table, Tabs, When } from '../../display.js';
import { Action } from '../../forms/form.js';
import { runAsking } from '../../forms/question.js';
import { submits } from '../../forms/submit.js';
import { done } from '../../notice.js';
import { Card, Page } from '../../shell.js';
import { MAX_RENDERED_CHARS, renderMarkdown } from './markdown.js';

/** Tabs and line ends are layout in a note. Other unseen characters are spelt out. */
export const PlainText: FC<{ text: string }> = ({ text }) => (
  <pre>
    <Exact text={text.replaceAll('\r\n', '\n').replaceAll('\t', '    ')} />
  </pre>
);

const Actions: FC<{ note: z.infer<typeof showNote.output> }> = ({ note: { id, revision, latest, deleted } }) => {
  const unchanged = { revision: String(latest) };
  const isCurrent = revision === latest && !deleted;
  return (
    <div class="row">
      {isCurrent ? (
        <>
          <a class="button" href={href`/notes/${id}/edit`}>
            Edit
          </a>
          <Action to={href`/notes/${id}/remove`} fields={unchanged} danger>
            Delete
          </Action>
        </>
      ) : (
        <Action to={href`/notes/${id}/restore`} fields={{ ...unchanged, from: String(revision) }}>
          {revision === latest ? 'Restore' : `Restore revision ${revision}`}
        </Action>
      )}
      {deleted && (
        <Action to={href`/notes/${id}/erase`} danger>
          Erase…
        </Action>
      )}
    </div>
  );
};

async function page(c: Visit): Promise<Response> {
  const note = await c.var.run(showNote, { id: c.req.param('id'), revision: c.req.query('revision') });
  const { id, title, description, content, scope, revision, latest, deleted } = note;
  const here = href`/notes/${id}?revision=${revision}`;
  const canRender = content.length <= MAX_RENDERED_CHARS;
  const rendered = canRender && c.req.query('as') !== 'text';
  return c.render(
    <Page title={visible(title)} lead={description && <Exact text={description} />}>
      {deleted && <p class="notice warn">This note is deleted. It can be restored for 30 days from then.</p>}
      {revision !== latest && (
        <p class="notice warn">
          This is an earlier revision. <a href={href`/notes/${id}`}>Show the latest</a>
        </p>
      )}
      <Card>
        <Facts of={{ Scope: scope, 'Written by': note.author, When: <When at={note.updatedAt} /> }} />
        <Actions note={note} />
      </Card>
      <Card>
        {canRender && (
          <Tabs links={{ Markdown: here, Text: `${here}&as=text` }} current={rendered ? 'Markdown' : 'Text'} />
        )}
        {rendered ? <div class="prose">{raw(await renderMarkdown(content))}</div> : <PlainText text={content} />}
      </Card>
      <Card title="History">
        <Table
          rows={await c.var.run(noteHistory, { id })}
          empty=""
          columns={{
            Revision: (it) => <a href={href`/notes/${id}?revision=${it.revision}`}>{`Revision ${it.revision}`}</a>,
            Who: ({ author }) => author,
            When: ({ updatedAt }) => <When at={updatedAt} />,
            Characters: ({ characters }) => characters.toLocaleString('en'),
          }}
        />
      </Card>
    </Page>,
  );
}

export const notePages = new Hono<MemberEnv>()
  .get('/:id', (c) => page(c))
  .post(
    '/:id/restore',
    submits(page, async (c, { from, revision }) => {
      const { id } = await c.var.run(restoreNote, { ...c.req.param(), from, revision });
      return done(c, href`/notes/${id}`, 'Restored.');
    }),
  )
  .post(
    '/:id/remove',
    submits(page, async (c, { revision }) => {
      await c.var.run(removeNote, { ...c.req.param(), revision });
      return done(c, '/notes', 'Deleted. It can be restored from Deleted for 30 days.');
    }),
  )
  .post(
    '/:id/erase',
    submits(page, async (c) => {
      await runAsking(c, eraseNote, c.req.param(), {
        title: 'Erase this note?',
        yes: 'Erase',
        warning: 'The note and all its revisions go for good. Earlier backups keep them.',
      });
      return done(c, '/notes?deleted=true', 'Erased.');
    }),
  );
