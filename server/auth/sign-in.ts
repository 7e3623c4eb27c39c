import type { CompanySignIn } from './company-sign-in.js';
import type { Consents } from './consents.js';
import type { Passwords } from './passwords.js';
import type { SecondFactors } from './second-factors.js';
import type { Sessions } from './sessions.js';

/** The ways in which a person signs in. */
export interface SignIn {
  sessions: Sessions;
  secondFactors: SecondFactors;
  /** Undefined when passwords are off. */
  passwords: Passwords | undefined;
  company: CompanySignIn | undefined;
  /** Undefined when an outside issuer does the authorizing. */
  consents: Consents | undefined;
}
