import type { Access } from '../../core/access.js';
import type { Scrubber } from '../../core/call.js';
import { credentialBinding, type SealedCredential } from '../../core/credential.js';
import { ReacherError } from '../../core/errors.js';
import { listNames } from '../../core/ports/driver.js';
import type { Vault } from '../../core/services.js';
import { createScrubber } from '../../vault/scrubber.js';
import type { Login } from './page/password.js';

/** One session's site logins. A script could read a password back in any disguise, so a session never has both. */
export interface Secrets {
  /** Throws if a password was typed. */
  admitScript(): void;
  /** Throws if a script was run. */
  admitLogin(name: string, access: Access): Login;
  scrub: Scrubber;
}

export function siteLogins({ member, credentials }: Access): SealedCredential[] {
  return credentials.filter(({ kind, memberId }) => kind === 'site' && memberId === member.id);
}

export function createSecrets(vault: Vault, publicUrl: string): Secrets {
  const typed = new Set<string>();
  let scrubber = createScrubber([]);
  let scripted = false;
  const hint = 'Use another session, or close this one first.';

  return {
    admitScript() {
      if (typed.size > 0) {
        throw new ReacherError('secret_refused', 'This session has used a site login, so it runs no scripts', { hint });
      }
      scripted = true;
    },
    admitLogin(name, access) {
      if (scripted) {
        throw new ReacherError('secret_refused', 'This session has run a script, so it uses no site login', { hint });
      }
      const logins = siteLogins(access);
      const login = logins.find((it) => it.name === name);
      if (!login) {
        const stored = listNames(logins.map((it) => it.name)) || 'none';
        throw new ReacherError('credential_missing', `You have no site login named ${name}`, {
          hint: `Yours: ${stored}. Add one in the console at ${publicUrl}, or with: reacher site-login set`,
        });
      }
      return {
        name,
        origin: login.destination,
        reveal() {
          const password = vault.open(login.sealed, credentialBinding(login)).toString();
          // A snapshot trims text and folds its spaces.
          typed.add(password).add(password.trim().replace(/\s+/g, ' '));
          scrubber = createScrubber([...typed]);
          return password;
        },
      };
    },
    scrub: (text) => scrubber(text),
  };
}
