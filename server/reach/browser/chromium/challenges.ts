import { z } from 'zod';
import { ReacherError } from '../../../core/errors.js';
import { webOrigin } from '../origin.js';
import type { DevTools } from './devtools.js';
import type { BrowserProxy } from './proxy.js';

const MAX_REMEMBERED = 1_000;

const pausedSchema = z.object({ requestId: z.string() });
const challengeSchema = pausedSchema.extend({
  authChallenge: z.object({ source: z.string().optional(), origin: z.string(), scheme: z.string() }),
});

export type Credential = BrowserProxy['credential'];

/** Says, once, why a site's last demand for a password was not met. */
export type TakeChallenge = (origin: string) => ReacherError | undefined;

/**
 * Answers the demands for a password, the proxy's and sites'. Every request is paused for it, since a demand
 * that is left to Chromium opens a prompt that nobody sees and that swallows every click. `loginFor` throws if a site gets none.
 */
export async function answerChallenges(
  devTools: DevTools,
  proxy: BrowserProxy,
  loginFor: (origin: string) => Credential,
): Promise<TakeChallenge> {
  const unmet = new Map<string, ReacherError>();
  const answered = new Set<string>();
  // A request that was cancelled meanwhile needs no answer.
  const reply = (method: string, params: object): void => void devTools.send(method, params).catch(() => undefined);

  function answerSite(requestId: string, origin: string, scheme: string): Credential | undefined {
    for (const kept of [unmet, answered]) if (kept.size >= MAX_REMEMBERED) kept.clear();
    try {
      if (!/^(?:basic|digest)$/i.test(scheme)) {
        throw new ReacherError(
          'credential_missing',
          `${origin} asks for ${scheme} authentication, which the browser cannot give`,
        );
      }
      if (answered.has(`${requestId} ${origin}`)) {
        throw new ReacherError(
          'credential_rejected',
          `${origin} refused the user name and password of your site login`,
        );
      }
      answered.add(`${requestId} ${origin}`);
      unmet.delete(origin);
      return loginFor(origin);
    } catch (error) {
      unmet.set(
        origin,
        error instanceof ReacherError ? error : new ReacherError('internal', 'The site login cannot be opened'),
      );
      return undefined;
    }
  }

  devTools.listen(({ method, params }) => {
    if (method === 'Fetch.requestPaused') reply('Fetch.continueRequest', pausedSchema.parse(params));
    if (method !== 'Fetch.authRequired') return;
    const { requestId, authChallenge } = challengeSchema.parse(params);
    const { source, origin, scheme } = authChallenge;
    const credential = source === 'Proxy' ? proxy.credential : answerSite(requestId, webOrigin(origin) ?? '', scheme);
    const authChallengeResponse = { response: credential ? 'ProvideCredentials' : 'CancelAuth', ...credential };
    reply('Fetch.continueWithAuth', { requestId, authChallengeResponse });
  });
  await devTools.send('Fetch.enable', { handleAuthRequests: true });

  return (origin) => {
    const problem = unmet.get(origin);
    unmet.delete(origin);
    return problem;
  };
}
