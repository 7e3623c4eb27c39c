import { randomBytes } from 'node:crypto';
import { constants, gzipSync } from 'node:zlib';
import { Agent } from 'undici';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ReacherError } from '../../../server/core/errors.ts';
import { exchange } from '../../../server/reach/http/exchange.ts';
import { startUpstream } from '../../support/loopback.ts';

const agent = new Agent();
let api, handle;
beforeAll(async () => {
  api = await startUpstream((_, response) => handle(response));
});
afterAll(() => Promise.all([agent.destroy(), api.stop()]));

function send(handler, more, dispatcher = agent) {
  handle = handler;
  const { signal } = new AbortController();
  return exchange(dispatcher, { origin: api.origin, target: '/', method: 'GET', headers: {}, signal, ...more });
}

describe('a reply that stays open', () => {
  const EVENTS = { 'content-type': 'text/event-stream' };

  test('is unpacked as far as it came, without a word that may be half a secret', async () => {
    const start = gzipSync('{"type":"ADDED"}\n{"key":"half-a-sec', { finishFlush: constants.Z_SYNC_FLUSH });
    // One write, so that the head does not start the wait before the body has come.
    const watch = ({ socket }) =>
      socket.write(Buffer.concat([Buffer.from('HTTP/1.1 200 OK\r\ncontent-encoding: gzip\r\n\r\n'), start]));
    const { body } = await send(watch, { target: '/pods?watch=true', patience: { quietMs: 1 } });
    expect(body.toString()).toBe('{"type":"ADDED"}\n{"key":"');
  });

  test('is left after a while if it never falls quiet', async () => {
    const open = (response) => response.writeHead(200, EVENTS).flushHeaders();
    expect((await send(open, { patience: { quietMs: 60_000, totalMs: 1 } })).incomplete).toContain('still open');
  });

  test('is complete if it ends', async () => {
    const ends = (response) => response.writeHead(200, EVENTS).end('data: end');
    const { incomplete, body } = await send(ends, { patience: { quietMs: 60_000 } });
    expect([incomplete, body.toString()]).toEqual([undefined, 'data: end']);
  });

  test('of an ordinary type fails at the deadline, with what had arrived', async () => {
    const deadline = new AbortController();
    const dispatcher = {
      dispatch(_, handler) {
        handler.onResponseStart({}, 200, { 'content-type': 'text/csv' });
        handler.onResponseData({}, Buffer.from('a,b\n'));
        deadline.abort(new ReacherError('timeout', 'The deadline'));
      },
    };
    expect(await send(undefined, { signal: deadline.signal, patience: { quietMs: 1 } }, dispatcher)).toMatchObject({
      body: Buffer.from('a,b\n'),
      failure: { code: 'timeout' },
    });
  });
});

test.each([false, true])('a server that has not answered by the deadline is left (a write: %s)', async (writes) => {
  const deadline = new AbortController();
  let hungUp;
  function stall(response) {
    hungUp = new Promise((resolve) => response.on('close', resolve));
    deadline.abort(new ReacherError('timeout', 'The deadline'));
  }
  const request = { method: writes ? 'POST' : 'GET', writes, signal: deadline.signal };
  const error = await send(stall, request).catch((it) => it);
  expect([error.code, error.message.includes('outcome is unknown')]).toEqual(['timeout', writes]);
  await hungUp;
});

describe.each([5, 300_000])('a body of %i bytes, each piece of which must wait for room', (size) => {
  const bytes = randomBytes(size);
  const memory = { reserve: () => new Promise((resolve) => setTimeout(resolve, 5)) };
  const chunked = [`${size.toString(16)}\r\n`, bytes, '\r\n0\r\n\r\n'];

  test.each([
    ['of a stated length', [`connection: close\r\ncontent-length: ${size}\r\n\r\n`, bytes]],
    ['in chunks', ['connection: close\r\ntransfer-encoding: chunked\r\n\r\n', ...chunked]],
    ['that ends with its connection', ['\r\n', bytes]],
  ])('is read whole if it is %s and the server hangs up', async (_, parts) => {
    const reply = Buffer.concat(['HTTP/1.1 200 OK\r\n', ...parts].map((it) => Buffer.from(it)));
    const { body } = await send(({ socket }) => socket.end(reply), { room: { memory } });
    expect(body.equals(bytes)).toBe(true);
  });
});
