import { z } from 'zod';
import { notDone } from '../page/failures.js';
import type { Control } from './control.js';

/** Longer text is pasted, since a key takes two messages. */
const MAX_KEYS = 300;

const READ = `function () {
  if (!this.isConnected) return undefined;
  const { x, y, width, height } = this.getBoundingClientRect();
  const isOnTop = this.getRootNode().elementFromPoint(x + width / 2, y + height / 2) === this;
  return {
    text: this.isContentEditable ? this.innerText : this.value,
    maxLength: this.maxLength ?? -1,
    hasFocus: this.matches(':focus-within') || this.isContentEditable,
    // Code editors and terminals take keys through a text area that nobody sees, and empty it at once.
    isConduit: this instanceof HTMLTextAreaElement && (!isOnTop || getComputedStyle(this).opacity === '0'),
  };
}`;

const SELECT = `function (toEnd) {
  if (!this.isContentEditable) this.select();
  else getSelection().selectAllChildren(this);
  if (toEnd) getSelection().modify('move', 'forward', 'documentboundary');
}`;

const stateSchema = z.object({
  text: z.string(),
  maxLength: z.number(),
  hasFocus: z.boolean(),
  isConduit: z.boolean(),
});
type State = z.infer<typeof stateSchema>;

/** Sends a request of the protocol's Input domain to the tab. */
export type Input = (method: string, params: object) => Promise<unknown>;

/** A mask may add spaces, dashes and capitals to what was typed. */
const essence = (text: string): string => text.replace(/[^\p{L}\p{N}]/gu, '').toLowerCase();
const spaced = (text: string): string => text.replace(/\s+/g, ' ').trim();

/** No message here quotes a value, since any field may hold a password. */
function admit({ type }: Control, { maxLength }: State, text: string): void {
  if (maxLength >= 0 && text.length > maxLength) {
    throw notDone(
      `Nothing was changed: the field takes ${maxLength} characters, and this makes ${text.length}`,
      maxLength === 1 ? 'For a row of boxes, click the first and use: keyboard type TEXT' : undefined,
    );
  }
  if (type === 'number' && !/^(?:-?(?:\d+|\d*\.\d+)(?:e[+-]?\d+)?)?$/i.test(text)) {
    throw notDone('Nothing was changed: the field takes only a number', 'Write it as in -1234.5');
  }
}

function refused(before: State, after: State): Error {
  const what =
    after.text === before.text ? 'did not take the text' : 'changed the text, and the field holds something else';
  return notDone(`The page ${what}`, 'See the field with: get value SELECTOR');
}

/** Replaces the text of the control, which has the focus. Resolves to a note if the page reworded it. */
export async function fillText(control: Control, given: string, input: Input): Promise<string | undefined> {
  const text = control.type === 'number' ? given.trim() : given;
  const before = stateSchema.parse(await control.call(READ));
  admit(control, before, text);
  if (control.type && text.includes('\n')) throw notDone('Nothing was changed: the field takes one line');
  await control.call(SELECT, false);
  await (text ? input('Input.insertText', { text }) : pressKey(input, { key: 'Delete', windowsVirtualKeyCode: 46 }));
  const after = stateSchema.safeParse(await control.afterwards(READ)).data;
  if (!after || spaced(after.text) === spaced(text)) return undefined;
  if (after.isConduit) return 'That field passes its text on to an editor. Check the page for the result.';
  const isKept = essence(text) ? essence(after.text).includes(essence(text)) : !text && after.text !== before.text;
  if (isKept) return 'The page reformatted the text. See it with: get value SELECTOR';
  throw refused(before, after);
}

/** Types key by key into the control, which has the focus: at its end, or else wherever its caret is. */
export async function typeText(control: Control, text: string, input: Input, atEnd: boolean): Promise<void> {
  const before = stateSchema.parse(await control.call(READ));
  // Enter and Tab may send the form or move on, so only what comes before them must arrive here.
  const [first = ''] = text.split(/[\n\t]/);
  if (atEnd && before.maxLength !== 1) admit({ ...control, type: '' }, before, before.text + first);
  if (atEnd) await control.call(SELECT, true);
  await typeKeys(text, input);
  const after = stateSchema.safeParse(await control.afterwards(READ)).data;
  if (!after || after.isConduit || !after.hasFocus || first !== text) return;
  const isChanged = after.text !== before.text || after.text === text;
  if (text && !(isChanged && essence(after.text).includes(essence(text)))) throw refused(before, after);
}

export async function typeKeys(text: string, input: Input): Promise<void> {
  for (const piece of text.length > MAX_KEYS ? text.split(/(\n)/) : text) {
    const code = /^[a-z\d ]$/i.test(piece) ? piece.toUpperCase().charCodeAt(0) : 0;
    if (piece === '\n') await pressKey(input, { key: 'Enter', text: '\r', windowsVirtualKeyCode: 13 });
    else if (piece === '\t') await pressKey(input, { key: 'Tab', windowsVirtualKeyCode: 9 });
    else if (piece.length === 1) await pressKey(input, { key: piece, text: piece, windowsVirtualKeyCode: code });
    else if (piece) await input('Input.insertText', { text: piece });
  }
}

async function pressKey(
  input: Input,
  key: { key: string; text?: string; windowsVirtualKeyCode: number },
): Promise<void> {
  await input('Input.dispatchKeyEvent', { ...key, type: 'keyDown' });
  await input('Input.dispatchKeyEvent', { ...key, type: 'keyUp', text: undefined });
}
