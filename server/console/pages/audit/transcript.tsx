import { stripVTControlCharacters } from 'node:util';
import { Hono } from 'hono';
import type { FC } from 'hono/jsx';
import { showTranscript } from '../../../team/audit/audit.js';
import { href, type MemberEnv } from '../../context.js';
import { Exact, When } from '../../display.js';
import { Card, Page } from '../../shell.js';

/** A command's text under its name. Colours are left out, and a line that was written over is shown each time. */
export const Stream: FC<{ name: string; text: string | undefined }> = ({ name, text }) =>
  text ? (
    <div class="stack">
      <h3>{name}</h3>
      <pre>
        <Exact text={stripVTControlCharacters(text).replace(/\r\n?/g, '\n')} />
      </pre>
    </div>
  ) : null;

/** Tells members that their commands are kept, when they are. */
export const KeptNotice: FC<{ days: number }> = ({ days }) =>
  days > 0 ? (
    <p class="notice plain" role="status">
      This team keeps what commands are given and what they print, for {days === 1 ? 'a day' : `${days} days`}. You and
      the admins can read yours from the audit log.
    </p>
  ) : null;

// A POST, since each reading is recorded, and a browser may fetch a link that nobody opened.
export const transcriptPages = new Hono<MemberEnv>().post('/:id{\\d+}/transcript', async (c) => {
  const { id } = c.req.param();
  const { command, cwd, stdin, hosts, expiresAt } = await c.var.run(showTranscript, { id });
  return c.render(
    <Page
      title="Transcript"
      lead={
        <>
          Of <a href={href`/audit/${id}`}>this call</a>, without its secrets. It is kept until <When at={expiresAt} />.
          Your reading of it is on record.
        </>
      }
    >
      <Card title="Given">
        <pre>
          <Exact text={command} />
        </pre>
        <Stream name="Directory" text={cwd} />
        <Stream name="stdin" text={stdin} />
      </Card>
      {hosts.map(({ host, login, stdout, stderr }) => (
        <Card title={`Printed on ${host}, as ${login}`}>
          <Stream name="stdout" text={stdout} />
          <Stream name="stderr" text={stderr} />
          {!stdout && !stderr && <p class="empty">Nothing.</p>}
        </Card>
      ))}
      {hosts.length === 0 && <p class="empty">No output is kept: the command did not start, or has not ended.</p>}
    </Page>,
  );
});
