import type { Access } from '../../core/access.js';
import type { BrowserCommand } from '../../core/browser/command.js';
import type { Scrubber } from '../../core/call.js';
import { credentialBinding, type SealedCredential } from '../../core/credential.js';
import { ReacherError } from '../../core/errors.js';
import { listNames } from '../../core/ports/driver.js';
import { SHORT_SECRET_CHARS } from '../../core/secrets.js';
import type { Vault } from '../../core/services.js';
import { codeOf, seedSchema } from '../../vault/one-time-codes.js';
import { createScrubber } from '../../vault/scrubber.js';
import type { Content, Cookie } from './sign-ins/places.js';

const SIGNS_IN = /sess|token|auth|sid\b|jwt|remember|secret/i;

type Use = NonNullable<Content['use']>;
type Named = NonNullable<BrowserCommand['secret']>;

export interface Login extends Named {
  origin: string;
  /** Called only once the field has passed. */
  reveal(): string;
}

/**
 * One session's site logins and cookies. A script could read a password or a cookie back in any disguise, so a
 * session never has both scripts and site logins.
 */
export interface Secrets {
  /** Throws if a site login was used. */
  admitScript(): void;
  /** Throws if a script was run. */
  admitLogin(named: Named, access: Access): Login;
  /** The answer to a site's demand for HTTP authentication. Throws if there is none to give. */
  admitBasic(origin: string, access: Access): { username: string; password: string };
  use(): Use | undefined;
  /** Carries on from an earlier browser of the session. */
  resume(use: Use): void;
  setCookies(cookies: readonly Cookie[]): void;
  scrub: Scrubber;
}

export function siteLogins(
  { member, credentials }: Access,
  kind: SealedCredential['kind'] = 'site',
): SealedCredential[] {
  return credentials.filter((it) => it.kind === kind && it.memberId === member.id);
}

export function createSecrets(vault: Vault, publicUrl: string): Secrets {
  const typed = new Set<string>();
  const uses = new Set<Use>();
  let cookies: readonly Cookie[] = [];
  let scrubber = { secrets: '', scrub: createScrubber([]) };
  const hint = 'Use another session, or close this one first, which forgets its sign-ins.';
  const howToAdd = `in the console at ${publicUrl}/credentials, or with: reacher site-login set`;
  const opened = (it: SealedCredential): string => vault.open(it.sealed, credentialBinding(it)).toString();

  function admitLogin({ name, part }: Named, access: Access): Login {
    if (uses.has('script')) {
      throw new ReacherError('secret_refused', 'This session has run a script, so it uses no site login', { hint });
    }
    const logins = siteLogins(access, part === 'totp' ? 'site-totp' : 'site');
    const login = logins.find((it) => it.name === name);
    if (!login) {
      const what = part === 'totp' ? 'site login with one-time codes' : 'site login';
      throw new ReacherError('credential_missing', `You have no ${what} named ${name}`, {
        hint: `Yours: ${listNames(logins.map((it) => it.name)) || 'none'}. Add one ${howToAdd}`,
      });
    }
    return {
      name,
      part,
      origin: login.destination,
      reveal() {
        const text = part === 'totp' ? codeOf(seedSchema.parse(JSON.parse(opened(login))), Date.now()) : opened(login);
        uses.add('login');
        // A snapshot trims text and folds its spaces.
        typed.add(text).add(text.trim().replace(/\s+/g, ' '));
        return text;
      },
    };
  }

  /** Other long cookies often hold ids that pages and URLs show, so they count only where a script could print them. */
  const isSecret = ({ name, value, httpOnly }: Cookie): boolean =>
    value.length >= SHORT_SECRET_CHARS && (httpOnly || SIGNS_IN.test(name) || uses.has('script'));

  return {
    admitScript() {
      if (uses.has('login')) {
        throw new ReacherError('secret_refused', 'This session has used a site login, so it runs no scripts', { hint });
      }
      uses.add('script');
    },
    admitLogin,
    admitBasic(origin, access) {
      const [user, another] = siteLogins(access, 'site-user').filter(({ destination }) => destination === origin);
      if (user && !another) {
        return { username: opened(user), password: admitLogin({ name: user.name, part: 'secret' }, access).reveal() };
      }
      throw new ReacherError('credential_missing', `${origin} asks for a user name and password`, {
        hint: user
          ? 'You have several site logins with a user name for it. Keep one.'
          : `Add a site login with both ${howToAdd} --username`,
      });
    },
    use: () => (['login', 'script'] as const).find((it) => uses.has(it)),
    resume: (use) => void uses.add(use),
    setCookies(held) {
      cookies = held;
    },
    scrub(text) {
      const all = [...typed, ...cookies.filter(isSecret).map(({ value }) => value)];
      const secrets = all.join('\n');
      if (secrets !== scrubber.secrets) scrubber = { secrets, scrub: createScrubber(all) };
      return scrubber.scrub(text);
    },
  };
}
