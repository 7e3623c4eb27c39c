import { z } from 'zod';
import type { DevTools } from './devtools.js';
import type { BrowserProxy } from './proxy.js';

const pausedSchema = z.object({ requestId: z.string(), request: z.object({ url: z.string() }) });
const challengeSchema = z.object({
  requestId: z.string(),
  authChallenge: z.object({ source: z.string().optional(), origin: z.string() }),
});

export type Credential = BrowserProxy['credential'];

/**
 * Answers the proxy's demand for a password. Only documents are paused for it: Chromium remembers the answer, and
 * sends it with every other kind of request.
 */
export async function answerChallenges(devTools: DevTools, proxy: BrowserProxy): Promise<void> {
  // A request that was cancelled meanwhile needs no answer.
  const reply = (method: string, params: object): void => void devTools.send(method, params).catch(() => undefined);

  devTools.listen(({ method, params }) => {
    if (method === 'Fetch.requestPaused')
      reply('Fetch.continueRequest', { requestId: pausedSchema.parse(params).requestId });
    if (method !== 'Fetch.authRequired') return;
    const { requestId, authChallenge } = challengeSchema.parse(params);
    const credential = authChallenge.source === 'Proxy' ? proxy.credential : undefined;
    const authChallengeResponse = { response: credential ? 'ProvideCredentials' : 'CancelAuth', ...credential };
    reply('Fetch.continueWithAuth', { requestId, authChallengeResponse });
  });
  await devTools.send('Fetch.enable', { patterns: [{ resourceType: 'Document' }], handleAuthRequests: true });
}
