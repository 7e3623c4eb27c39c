import { STATUS_CODES } from 'node:http';
import type { Readable, Transform } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createBrotliDecompress, createUnzip } from 'node:zlib';
import type { Dispatcher } from 'undici';
import { messageOf, ReacherError } from '../../core/errors.js';
import type { HttpReply, HttpRequest } from '../../core/ports/http.js';

const MAX_REPLY_BYTES = 25 * 1024 * 1024;

const DECODERS = new Map<string, () => Transform>([
  ['gzip', createUnzip],
  ['deflate', createUnzip],
  ['br', createBrotliDecompress],
]);

interface Exchange extends Omit<HttpRequest, 'url'> {
  origin: string;
  target: string;
  signal: AbortSignal;
}

/** One request and its whole reply. */
export async function exchange(
  dispatcher: Dispatcher,
  { target, ...request }: Exchange,
): Promise<Omit<HttpReply, 'url'>> {
  try {
    const reply = await dispatcher.request({ ...request, path: target });
    const headers = Object.fromEntries(
      Object.entries(reply.headers).map(([name, value]) => [name, [value].flat().join(', ')]),
    );
    const body = await readBody(reply.body, headers['content-encoding']);
    return { status: reply.statusCode, statusText: STATUS_CODES[reply.statusCode] ?? '', headers, body };
  } catch (cause) {
    if (cause instanceof ReacherError) throw cause;
    throw new ReacherError('connection_lost', `The request to ${request.origin} failed: ${messageOf(cause)}`, {
      cause,
    });
  }
}

async function readBody(body: Readable, encoding = ''): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  async function collect(source: AsyncIterable<Buffer>): Promise<void> {
    for await (const chunk of source) {
      size += chunk.length;
      if (size > MAX_REPLY_BYTES) throw new ReacherError('too_large', 'The reply is larger than 25 MB');
      chunks.push(chunk);
    }
  }
  const decoder = DECODERS.get(encoding.toLowerCase());
  await (decoder ? pipeline(body, decoder(), collect) : collect(body));
  return Buffer.concat(chunks);
}
