import { Hono } from 'hono';
import type { FC } from 'hono/jsx';
import { showNote } from '../../../team/notes/reads.js';
import { addNote, editNote } from '../../../team/notes/writes.js';
import { href, type MemberEnv, type Visit } from '../../context.js';
import { Exact } from '../../display.js';
import { Field, Select, TextArea } from '../../forms/fields.js';
import { Form } from '../../forms/form.js';
import { submits } from '../../forms/submit.js';
import { done } from '../../notice.js';
import { Card, Page } from '../../shell.js';
import { scopeOptions } from './list.js';
import { PlainText } from './note.js';

const TextFields: FC<{ title?: string; description?: string; content?: string }> = ({
  title,
  description,
  content,
}) => (
  <>
    <div class="fields">
      <Field label="Title" name="title" value={title} maxlength={250} required />
      <Field label="Description (optional)" name="description" value={description} maxlength={256} />
    </div>
    <TextArea label="Content" name="content" text={content} rows={18} help="Text or Markdown." required />
  </>
);

/** A browser sends every line end as CRLF, whatever the note had. */
function withLineEndsOf(before: string, typed = ''): string {
  return before.includes('\r\n') ? typed : typed.replaceAll('\r\n', '\n');
}

async function newPage(c: Visit): Promise<Response> {
  return c.render(
    <Page title="New note" lead="Never put a secret in a note.">
      <Card>
        <Form>
          <Select label="For" name="scope" value={c.req.query('scope')} options={scopeOptions(c)} />
          <TextFields />
          <button type="submit">Save</button>
        </Form>
      </Card>
    </Page>,
  );
}

async function editPage(c: Visit): Promise<Response> {
  const note = await c.var.run(showNote, c.req.param());
  const { title, description, content } = note;
  const { revision = String(note.revision) } = c.var.sent;
  return c.render(
    <Page title="Edit note" lead={<a href={href`/notes/${note.id}`}>Back to the note</a>}>
      {revision !== String(note.revision) && (
        <Card
          title={`What it says now, as ${note.author} left it`}
          help="Your text is below, and is not saved yet. Saving it replaces this, which stays in the history."
        >
          <strong>
            <Exact text={note.title} />
          </strong>
          <PlainText text={note.content} />
        </Card>
      )}
      <Card>
        <Form>
          <input type="hidden" name="revision" value={note.revision} />
          <TextFields title={title} description={description} content={content} />
          <button type="submit">Save</button>
        </Form>
      </Card>
    </Page>,
  );
}

export const noteEditPages = new Hono<MemberEnv>()
  .get('/new', (c) => newPage(c))
  .post(
    '/new',
    submits(newPage, async (c, { scope, title, description, content }) => {
      const { id } = await c.var.run(addNote, { scope, title, description, content: withLineEndsOf('', content) });
      return done(c, href`/notes/${id}`, 'Saved.');
    }),
  )
  .get('/:id/edit', (c) => editPage(c))
  .post(
    '/:id/edit',
    submits(editPage, async (c, { revision, title = '', description = '', content }) => {
      const { id, content: before } = await c.var.run(showNote, c.req.param());
      await c.var.run(editNote, { id, revision, title, description, content: withLineEndsOf(before, content) });
      return done(c, href`/notes/${id}`, 'Saved.');
    }),
  );
