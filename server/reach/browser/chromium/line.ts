import { once } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import { request } from 'undici';
import { WebSocket } from 'ws';
import { z } from 'zod';
import { messageOf, ReacherError } from '../../../core/errors.js';
import type { Guard } from '../../../net/guard.js';

/** A page could otherwise fill the server's memory with one message. */
const MAX_MESSAGE_BYTES = 32 * 2 ** 20;
const HEAD_CHARS = 200;

/** Carries the messages of the Chrome DevTools Protocol, as text, to and from one peer. */
export interface Line {
  send(message: string): void;
  listen(onMessage: (message: string) => void, onClose: () => void): void;
  close(): void;
}

/** With `--remote-debugging-pipe`, a NUL ends each message. */
export function pipeLine(toBrowser: Writable, fromBrowser: Readable): Line {
  const close = (): void => void fromBrowser.destroy();
  toBrowser.on('error', close);
  fromBrowser.on('error', close);
  return {
    send: (message) => void toBrowser.write(`${message}\0`),
    close,
    listen(onMessage, onClose) {
      let begun = '';
      let isCut = false;
      fromBrowser.setEncoding('utf8').on('close', onClose);
      fromBrowser.on('data', (text: string) => {
        const parts = text.split('\0');
        const unfinished = parts.pop();
        for (const part of parts) {
          onMessage(isCut ? standInFor(begun) : begun + part);
          [begun, isCut] = ['', false];
        }
        if (!isCut) begun += unfinished;
        if (begun.length > MAX_MESSAGE_BYTES) [begun, isCut] = [begun.slice(0, HEAD_CHARS), true];
      });
    },
  };
}

/**
 * Replaces a message that is too large. A reply becomes an error. The event for a paused request holds its whole body,
 * and keeps its id so that the request can be continued.
 */
function standInFor(head: string): string {
  const id = /^\{"id":(\d+)/.exec(head)?.[1];
  if (id) return JSON.stringify({ id: Number(id), error: { code: -32_000, message: 'The answer is over 32 MB' } });
  const requestId = /^\{"method":"Fetch\.requestPaused","params":\{"requestId":"([^"]+)"/.exec(head)?.[1];
  return JSON.stringify(requestId ? { method: 'Fetch.requestPaused', params: { requestId } } : { method: 'Dropped' });
}

export function socketLine(socket: WebSocket): Line {
  const close = (): void => socket.terminate();
  socket.on('error', close);
  return {
    send: (message) => socket.send(message),
    close,
    listen: (onMessage, onClose) => void socket.on('message', (data) => onMessage(String(data))).on('close', onClose),
  };
}

/** Connects to a browser that someone else runs. It answers only to an address, on the path that it names itself. */
export async function attachedLine(
  at: { host: string; port: number },
  guard: Guard,
  signal: AbortSignal,
): Promise<Line> {
  // The port is left out, because the guard holds it as one of Reacher's own.
  const addresses = await guard.resolve({ host: at.host, port: 0, allowPrivate: true });
  const attempts = addresses.map(async ({ address, family }) => {
    const authority = `${family === 6 ? `[${address}]` : address}:${at.port}`;
    const { body } = await request(`http://${authority}/json/version`, { signal, reset: true });
    const { webSocketDebuggerUrl } = z.object({ webSocketDebuggerUrl: z.url() }).parse(await body.json());
    return `ws://${authority}${new URL(webSocketDebuggerUrl).pathname}`;
  });
  try {
    const socket = new WebSocket(await Promise.any(attempts), { maxPayload: MAX_MESSAGE_BYTES });
    const line = socketLine(socket);
    signal.addEventListener('abort', line.close);
    await once(socket, 'open', { signal });
    return line;
  } catch (error) {
    const cause = messageOf(error instanceof AggregateError ? error.errors[0] : error);
    throw new ReacherError('browser_failed', `No browser answers at ${at.host}:${at.port}: ${cause}`, {
      hint: `Start one with --remote-debugging-port=${at.port}, or unset BROWSER_CDP_HOST and BROWSER_CDP_PORT.`,
    });
  }
}
