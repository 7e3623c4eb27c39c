import { z } from 'zod';
import { ReacherError } from '../../../core/errors.js';
import type { DevTools } from '../chromium/devtools.js';
import type { DevToolsTarget } from './tabs.js';

const MAX_FRAME_DEPTH = 8;

const FOCUSED = `(() => {
  let element = document.activeElement;
  while (element?.shadowRoot?.activeElement) element = element.shadowRoot.activeElement;
  return element;
})()`;

const INSPECT = `function () {
  return { origin: self.origin, isPassword: this instanceof HTMLInputElement && this.type === 'password' };
}`;

// A part of a password would pass the scrubber, so the field is emptied if it is cut short, edited or revealed.
// React copies a field's value into its attribute, where a selector could test it letter by letter.
const FILL = `function (password) {
  if (this.type !== 'password' || this.readOnly || (this.maxLength >= 0 && this.maxLength < password.length)) return false;
  const set = (value) => {
    this.value = value;
    for (const type of ['input', 'change']) this.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
  };
  set(password);
  const wipe = () => this.value === password && set('');
  this.addEventListener('beforeinput', ({ inputType }) => /^insert(LineBreak|Paragraph)$/.test(inputType) || wipe(), true);
  const guard = () => {
    this.removeAttribute('value');
    if (this.type !== 'password') wipe();
  };
  guard();
  new MutationObserver(guard).observe(this, { attributeFilter: ['type', 'value'] });
  if (this.value === password) return true;
  set('');
  return false;
}`;

const nodeSchema = z.object({ node: z.object({ frameId: z.string().optional() }) });
const valueSchema = z.object({ result: z.object({ value: z.unknown().optional() }) });
const fieldSchema = z.object({ origin: z.string(), isPassword: z.boolean() });

export interface Login {
  name: string;
  origin: string;
  /** Called only once the field has passed. */
  reveal(): string;
}

/**
 * Types a password into the field that has the focus. The checks and the typing hold one handle on that element, in a
 * world of their own, so neither the page's scripts nor a navigation in between can redirect it.
 */
export async function typePassword(
  devTools: DevTools,
  targets: readonly DevToolsTarget[],
  tabId: string,
  login: Login,
): Promise<void> {
  const sessionIds: string[] = [];
  try {
    let frameId = tabId;
    for (let depth = 0; depth < MAX_FRAME_DEPTH; depth++) {
      // A frame of another site is a target of its own; any other belongs to its parent's.
      if (targets.some(({ targetId }) => targetId === frameId)) sessionIds.push(await devTools.attach(frameId));
      const send = (method: string, params: object): Promise<unknown> =>
        devTools.send(method, params, sessionIds.at(-1));
      const { objectId } = await devTools.evaluate(FOCUSED, frameId, sessionIds.at(-1));
      if (!objectId) break;
      const inner = nodeSchema.parse(await send('DOM.describeNode', { objectId })).node.frameId;
      if (inner && inner !== frameId) {
        frameId = inner;
        continue;
      }
      return await fill(login, async (functionDeclaration, value) => {
        const params = { objectId, functionDeclaration, arguments: [{ value }], returnByValue: true };
        return valueSchema.parse(await send('Runtime.callFunctionOn', params)).result.value;
      });
    }
    throw refused(login, 'that is not a password field');
  } finally {
    for (const sessionId of sessionIds) devTools.send('Target.detachFromTarget', { sessionId }).catch(() => undefined);
  }
}

async function fill(login: Login, onField: (source: string, value?: string) => Promise<unknown>): Promise<void> {
  const { origin, isPassword } = fieldSchema.parse(await onField(INSPECT));
  if (origin !== login.origin) throw refused(login, `it is for ${login.origin}, and that field is on ${origin}`);
  if (!isPassword) throw refused(login, 'that is not a password field');
  if ((await onField(FILL, login.reveal())) !== true) throw refused(login, 'the field does not take it whole');
}

function refused({ name }: Login, why: string): ReacherError {
  return new ReacherError('secret_refused', `The site login ${name} was not typed: ${why}`);
}
