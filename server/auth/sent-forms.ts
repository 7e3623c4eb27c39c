import { createHmac } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import { ReacherError } from '../core/errors.js';
import type { Db } from '../store/engine/db.js';
import { keepAnswer, markSent, readSent, unmarkSent } from '../store/sent-forms.js';
import { createVault } from '../vault/seal.js';
import { openCookie, sealCookie } from './sealed-cookie.js';
import { SESSION_SECONDS } from './sessions.js';

/** How long a second click waits for the answer to the first. No answer is kept for less. */
export const WAIT_SECONDS = 60;
const POLL_MS = 100;

/** The first sending of a form, which must end in one of these two. */
interface First {
  keep(answer: string, seconds: number): Promise<void>;
  /** Lets the form be sent again. */
  forget(): Promise<void>;
}

export interface SentForms {
  /** Gives the first who sends `form` the turn, and anyone after them the answer that the first got. */
  take(form: string): Promise<First | string>;
  /** Seals a form's fields, which may be secrets, for a page to carry on. */
  seal(fields: string, formToken: string): string;
  open(sealed: string, formToken: string): string | undefined;
}

export function createSentForms(db: Db, formKey: Uint8Array): SentForms {
  const derive = (purpose: string, text = ''): Buffer =>
    createHmac('sha256', formKey).update(`${purpose} ${text}`).digest();
  const carrier = createVault(derive('carried'));
  return {
    async take(form) {
      const key = derive('sent', form).toString('base64url');
      // Only the browser has the form that this key comes from, so not even the master key opens an answer.
      const vault = createVault(derive('answer', form));
      while (!(await markSent(db, key, SESSION_SECONDS))) {
        const { answer, old } = await readSent(db, key, WAIT_SECONDS);
        if (answer) return vault.open(answer, []).toString();
        if (old) {
          throw new ReacherError('conflict', 'This form was already sent, so it was not sent again', {
            hint: 'Open its page again to see how things stand.',
          });
        }
        await setTimeout(POLL_MS);
      }
      return {
        keep: (answer, seconds) => keepAnswer(db, key, vault.seal(answer, []), seconds),
        forget: () => unmarkSent(db, key),
      };
    },
    seal: (fields, formToken) => sealCookie(carrier, fields, [formToken]),
    open: (sealed, formToken) => openCookie(carrier, sealed, [formToken]),
  };
}
