import { Hono } from 'hono';
import { ReacherError } from '../../core/errors.js';
import { addFile, downloadFile, listFiles, removeFile } from '../../team/files.js';
import { href, type MemberEnv, type Visit } from '../context.js';
import { Exact, Table, When } from '../display.js';
import { Field } from '../forms/fields.js';
import { Action, Form } from '../forms/form.js';
import { submits } from '../forms/submit.js';
import { UPLOAD_PATH } from '../forms/upload.js';
import { done } from '../notice.js';
import { Card, Page } from '../shell.js';

async function page(c: Visit): Promise<Response> {
  return c.render(
    <Page title="Files" lead="What Claude has saved for you, and what you give it. Each is yours alone, for an hour.">
      <Card>
        <Table
          rows={await c.var.run(listFiles)}
          empty="No files. Ask Claude to save a download, or put one in below."
          columns={{
            File: ({ file, name, source, holdsSecret }) => (
              <>
                {holdsSecret ? (
                  <Exact text={name} />
                ) : (
                  <a href={href`/files/${file}`}>
                    <Exact text={name} />
                  </a>
                )}
                <small>
                  From <Exact text={source} />
                </small>
                {holdsSecret && <small>It held a stored secret, so it cannot be downloaded or sent on.</small>}
              </>
            ),
            'Tell Claude': ({ file }) => <code>{file}</code>,
            Size: ({ size }) => `${size.toLocaleString('en')} bytes`,
            'Kept until': ({ expiresAt }) => <When at={expiresAt} />,
          }}
          actions={({ file }) => (
            <Action to={href`/files/${file}/remove`} danger>
              Delete
            </Action>
          )}
        />
      </Card>
      <Card title="Put a file in" help="Claude can then read it, or send it to an API, a host or a web page.">
        <Form action={UPLOAD_PATH} enctype="multipart/form-data">
          <Field label="File" type="file" name="file" help="Up to 200 MB." required />
          <button type="submit">Upload</button>
        </Form>
      </Card>
    </Page>,
  );
}

async function upload(c: Visit): Promise<Response> {
  if (!c.var.upload) throw new ReacherError('invalid_input', 'Choose a file first');
  const { file, note } = await c.var.run(addFile, c.var.upload);
  return done(c, '/files', `Stored. Give Claude its id: ${file}`, note && `${note}.`);
}

export const filesPages = new Hono<MemberEnv>()
  .get('/', (c) => page(c))
  .post('/upload', submits(page, upload))
  .get('/:file', async (c) => {
    const response = await c.var.run(downloadFile, c.req.param());
    return c.newResponse(response.body, response);
  })
  .post(
    '/:file/remove',
    submits(page, async (c) => {
      await c.var.run(removeFile, c.req.param());
      return done(c, '/files', 'Deleted.');
    }),
  );
