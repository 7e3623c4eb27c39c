import { once } from 'node:events';
import { get, type IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';

const TIMEOUT_MS = 5_000;

/** One GET to a daemon on this machine, whose Unix socket a setting names. */
export async function askSocket(socketPath: string, url: string): Promise<string> {
  const asked = get(url, { socketPath, agent: false, signal: AbortSignal.timeout(TIMEOUT_MS) });
  const reply: IncomingMessage = (await once(asked, 'response'))[0];
  // A late failure ends the body too, and is reported there.
  asked.on('error', () => reply.destroy());
  return text(reply);
}
