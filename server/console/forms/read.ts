import type { Context, MiddlewareHandler } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { ReacherError } from '../../core/errors.js';
import type { PageEnv } from '../context.js';
import type { Values } from './sent.js';
import { readUpload, UPLOAD_PATH } from './upload.js';

function limitOf(kibibytes: number): MiddlewareHandler {
  return bodyLimit({
    maxSize: kibibytes * 1024,
    onError() {
      throw new ReacherError('too_large', `This form is larger than ${kibibytes} KiB`);
    },
  });
}
const formLimit = limitOf(256);
/** A note may be 1 MB, and a form spells a byte in up to three characters. */
const noteLimit = limitOf(4_096);

export const limitForms: MiddlewareHandler<PageEnv> = (c, next) =>
  c.req.path === UPLOAD_PATH ? next() : (c.req.path.startsWith('/notes/') ? noteLimit : formLimit)(c, next);

async function fieldsOf(c: Context<PageEnv>): Promise<Values> {
  if (c.req.path === UPLOAD_PATH) {
    const { fields, upload } = await readUpload(c.env.incoming);
    c.set('upload', upload);
    return { ...fields, file: upload?.name };
  }
  const fields = Object.entries(await c.req.parseBody());
  return Object.fromEntries(fields.flatMap(([name, value]) => (typeof value === 'string' ? [[name, value]] : [])));
}

/** A form that cannot be read has no CSRF token, and is refused for that. */
export const readForm: MiddlewareHandler<PageEnv> = async (c, next) => {
  c.set('sent', c.req.method === 'POST' ? await fieldsOf(c).catch(() => ({})) : {});
  await next();
};
