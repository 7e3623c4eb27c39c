import { Readable } from 'node:stream';
import { z } from 'zod';
import { ReacherError } from '../core/errors.js';
import { type FileCall, fileIdSchema } from '../core/ports/files.js';
import { scrubbingWith } from '../core/secrets.js';
import { readAccess } from '../store/access.js';
import { type Context, query } from './operation.js';
import { nothing, selfOf } from './subject.js';

// A file is its member's alone: no admin reaches another's. The CLI on the server has the owner's.

/** As long as Node lets a request take. */
const TRANSFER_MS = 300_000;

const named = z.object({ file: fileIdSchema });
const savedSchema = named.extend({ name: z.string(), size: z.number(), sha256: z.string() });
const bytesSchema = z.custom<AsyncIterable<Uint8Array>>((it) => Symbol.asyncIterator in Object(it));

async function callOf(context: Context): Promise<FileCall> {
  const access = await readAccess(context.db, context.environment, (await selfOf(context)).id);
  if (!access) throw new ReacherError('forbidden', 'Your account changed just now');
  return { access, signal: AbortSignal.timeout(TRANSFER_MS), ...scrubbingWith(context.secretsOf(access).scrub) };
}

export const listFiles = query({
  name: 'file.list',
  summary: 'List your files',
  route: 'GET /files',
  who: 'member',
  input: nothing,
  output: z.array(savedSchema.extend({ source: z.string(), holdsSecret: z.boolean(), expiresAt: z.date() })),
  read: async (context) => context.files.list((await selfOf(context)).id),
});

export const addFile = query({
  name: 'file.add',
  summary: 'Put a file in, for Claude to read or send on',
  route: 'POST /files',
  takesBytes: true,
  who: 'member',
  input: z.object({ name: z.string(), type: z.string().optional(), bytes: bytesSchema }),
  output: savedSchema.extend({ note: z.string().optional() }),
  async read(context, { name, type, bytes }) {
    const call = await callOf(context);
    const source = `an upload by ${call.access.member.email}`;
    const saved = await context.files.save(call, { name, type, source }, bytes);
    await context.record({ target: saved.file, detail: { name: saved.name, size: saved.size, sha256: saved.sha256 } });
    return saved;
  },
});

export const downloadFile = query({
  name: 'file.download',
  summary: 'Take one of your files out',
  route: 'GET /files/:file',
  who: 'member',
  input: named,
  output: z.instanceof(Response),
  async read(context, { file }) {
    const call = await callOf(context);
    const { name, size, sha256, source } = await context.files.describe(call, file);
    await context.record({ target: file, detail: { name, size, sha256, source } });
    const encoded = encodeURIComponent(name).replace(/['()*]/g, (char) => `%${char.charCodeAt(0).toString(16)}`);
    // Whatever its source called it, a browser must never run it as a page of ours.
    const headers = {
      'content-type': 'application/octet-stream',
      'content-disposition': `attachment; filename*=UTF-8''${encoded}`,
      'content-length': String(size),
    };
    const bytes = Readable.from(context.files.open(call, file), { objectMode: false });
    return new Response(Readable.toWeb(bytes), { headers });
  },
});

export const removeFile = query({
  name: 'file.remove',
  summary: 'Delete one of your files before its hour is over',
  route: 'DELETE /files/:file',
  who: 'member',
  input: named,
  output: nothing,
  async read(context, { file }) {
    await context.files.remove((await selfOf(context)).id, file);
    await context.record({ target: file });
    return {};
  },
});
