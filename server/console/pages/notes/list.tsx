import { Hono } from 'hono';
import type { Child, FC } from 'hono/jsx';
import { shelvesOf } from '../../../core/notes/note.js';
import { exportNotes } from '../../../team/notes/export.js';
import { closedNotes, listNotes, searchNotes } from '../../../team/notes/reads.js';
import { href, type MemberEnv, type Visit } from '../../context.js';
import { Exact, Table, Tabs, When } from '../../display.js';
import { Field, Select } from '../../forms/fields.js';
import { Card, Page } from '../../shell.js';

const PAGE_ROWS = 100;

export function scopeOptions(c: Visit): [string, string][] {
  const label = (scope: string): string => ({ me: 'Only you', team: 'The whole team' })[scope] ?? `Group ${scope}`;
  return shelvesOf(c.var.member).map(({ scope }) => [scope, label(scope)]);
}

const Title: FC<{ id: string; title: string; below: string }> = ({ id, title, below }) => (
  <>
    <a href={href`/notes/${id}`}>
      <Exact text={title} />
    </a>
    <small>
      <Exact text={below} />
    </small>
  </>
);

async function matches(c: Visit, scope: string, query: string): Promise<Child> {
  return (
    <Table
      rows={await c.var.run(searchNotes, { scope, query })}
      empty="No note holds any of those words."
      columns={{
        Note: ({ id, title, snippet }) => <Title id={id} title={title} below={snippet} />,
        Scope: (note) => note.scope,
        Who: ({ author }) => author,
      }}
    />
  );
}

async function listing(c: Visit, scope: string, deleted: boolean): Promise<Child> {
  const notes = await c.var.run(listNotes, { scope, deleted });
  const from = Math.max(0, Number.parseInt(c.req.query('from') ?? '', 10) || 0);
  return (
    <>
      <Table
        rows={notes.slice(from, from + PAGE_ROWS)}
        empty={deleted ? 'No note was deleted in the last 30 days.' : 'No notes yet. Write one, or ask Claude to.'}
        columns={{
          Note: ({ id, title, description }) => <Title id={id} title={title} below={description} />,
          Scope: (note) => note.scope,
          Who: ({ author }) => author,
          Changed: ({ updatedAt }) => <When at={updatedAt} />,
        }}
      />
      {notes.length > from + PAGE_ROWS && (
        <a href={href`/notes?scope=${scope}&from=${from + PAGE_ROWS}`}>Older notes</a>
      )}
    </>
  );
}

export const noteListPages = new Hono<MemberEnv>()
  .get('/', async (c) => {
    const { scope = '', query = '', deleted } = c.req.query();
    const links = { Notes: href`/notes?scope=${scope}`, Deleted: href`/notes?scope=${scope}&deleted=true` };
    const closed = await c.var.run(closedNotes);
    return c.render(
      <Page title="Notes" lead="What you and Claude keep across conversations. Notes kept as gists are on GitHub.">
        {closed && <p class="notice warn">{closed}</p>}
        <Card>
          <form method="get" action="/notes">
            <div class="fields">
              <Field label="Words" name="query" type="search" value={query} maxlength={256} />
              <Select label="Scope" name="scope" value={scope} options={[['', 'All'], ...scopeOptions(c)]} />
            </div>
            <div class="row">
              <button type="submit">Search</button>
              <a class="button quiet" href={href`/notes/new?scope=${scope}`}>
                New note
              </a>
              <a class="button quiet" href={href`/notes/export?scope=${scope}`}>
                Export as files
              </a>
            </div>
          </form>
        </Card>
        <Card>
          <Tabs links={links} current={deleted ? 'Deleted' : 'Notes'} />
          {await (query.trim() ? matches(c, scope, query) : listing(c, scope, Boolean(deleted)))}
        </Card>
      </Page>,
    );
  })
  .get('/export', async (c) => {
    const archive = await c.var.run(exportNotes, c.req.query());
    return c.newResponse(archive.body, archive);
  });
