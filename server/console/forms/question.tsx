import { createHash } from 'node:crypto';
import type { MiddlewareHandler } from 'hono';
import type { SentForms } from '../../auth/sent-forms.js';
import { ReacherError } from '../../core/errors.js';
import type { Operation } from '../../team/operation.js';
import type { Safeguards } from '../../team/team.js';
import type { MemberEnv, Visit } from '../context.js';
import { Sentence } from '../display.js';
import { Card, Page } from '../shell.js';
import { Form, Hidden } from './form.js';
import { parseFields } from './sent.js';

const MAX_LISTED = 100;

export interface Wording {
  title: string;
  /** The button that goes ahead. */
  yes: string;
  /** What follows that no list of losses shows. With it the question is always asked. */
  warning?: string;
}

/** Thrown inside a change, which undoes it. The member is then asked. */
export class Question extends Error {
  readonly wording: Wording;
  readonly losses: string[];
  readonly digest: string;

  constructor(wording: Wording, losses: string[]) {
    super(wording.title);
    this.wording = wording;
    this.losses = losses;
    this.digest = createHash('sha256')
      .update(JSON.stringify([wording.warning, losses.toSorted()]))
      .digest('base64url');
  }
}

/** Runs a change that may take things with it. If it would, it stands only once the member has agreed to that very list. */
export function runAsking<Input, Output>(
  c: Visit,
  operation: Operation<Input, Output>,
  input: object,
  wording: Wording,
  complete?: Safeguards['complete'],
): Promise<Output> {
  function review(losses: string[]): void {
    const question = new Question(wording, losses);
    if ((losses.length > 0 || wording.warning) && c.var.sent._agreed !== question.digest) throw question;
  }
  return c.var.run(operation, input, { complete, review });
}

export function questionPage(c: Visit, question: Question, forms: SentForms): Response | Promise<Response> {
  const { wording, losses, digest } = question;
  const { sent, formToken } = c.var;
  return c.render(
    <Page title={wording.title} lead="Nothing has changed yet.">
      {sent._agreed && <p class="notice">Something changed since you were asked. This is how it stands now.</p>}
      <Card>
        {wording.warning && <p>{wording.warning}</p>}
        {losses.length > 0 && (
          <div class="stack">
            <h2>What goes</h2>
            <ul class="losses">
              {losses.slice(0, MAX_LISTED).map((loss) => (
                <li>
                  <Sentence text={loss} />
                </li>
              ))}
              {losses.length > MAX_LISTED && <li>{`And ${losses.length - MAX_LISTED} more`}</li>}
            </ul>
          </div>
        )}
        <Form class="row">
          <Hidden fields={{ _asked: forms.seal(JSON.stringify({ ...sent, _agreed: digest }), formToken) }} />
          <button type="submit" class="grave">
            {wording.yes}
          </button>
          <button type="submit" name="_cancel" value="true" class="quiet">
            Cancel
          </button>
        </Form>
      </Card>
    </Page>,
  );
}

/** Turns the answer to a question back into the form that it was about. */
export function readAnswer(forms: SentForms): MiddlewareHandler<MemberEnv> {
  return async (c, next) => {
    const { _asked, _cancel } = c.var.sent;
    if (_asked) {
      const asked = parseFields(forms.open(_asked, c.var.formToken));
      if (!asked) {
        throw new ReacherError('conflict', 'This question waited too long, and nothing was changed', {
          hint: 'Open the page again, and start over.',
        });
      }
      c.set('sent', { ...asked, _cancel });
    }
    await next();
  };
}
