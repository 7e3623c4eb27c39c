import { notDone } from '../page/failures.js';
import { QUEUED_WORK } from '../waiting.js';
import type { Element } from './element.js';

// The browser refuses to send a form that is not filled in as it demands, and says so only in a bubble.
const WATCH_FORM = `function (byEnter) {
  const sender = byEnter ? this : this.closest('button, input');
  const sends = sender?.form && (/^(submit|image)$/.test(sender.type) || (byEnter && sender instanceof HTMLInputElement));
  if (!sends || sender.form.noValidate || sender.formNoValidate) return false;
  const watching = new AbortController();
  const options = { capture: true, signal: watching.signal };
  let objection;
  sender.form.addEventListener('submit', () => { objection = ''; }, options);
  this.getRootNode().addEventListener('invalid', ({ target }) => {
    const name = target.labels?.[0]?.innerText.trim() || target.ariaLabel || target.name || target.id || target.type;
    const why = target.validity.valueMissing ? 'is required' : 'is not valid';
    objection ??= 'its field "' + name.slice(0, 80) + '" ' + why;
  }, options);
  this.outcome = () => (watching.abort(), objection);
  return true;
}`;

// While a prompt of the browser's own is open, the mouse and the keys are dropped without a word.
const WATCH_INPUT = `function () {
  const watching = new AbortController();
  for (const type of ['pointerdown', 'mousedown', 'mouseup', 'click', 'keydown', 'keyup']) {
    addEventListener(type, () => watching.abort(), { capture: true, signal: watching.signal });
  }
  this.arrived = () => watching.signal.aborted || document.activeElement?.matches('iframe, frame, embed, object') === true;
}`;

const WATCH_DRAG = `function () {
  const source = this.closest('[draggable=true]');
  let dropped = false;
  source?.addEventListener('dragend', ({ dataTransfer }) => { dropped ||= dataTransfer.dropEffect !== 'none'; }, { once: true });
  document.addEventListener('drop', () => { dropped = true; }, { once: true, capture: true });
  // A page may move things as the pointer passes, and never handle the drop.
  const place = () => JSON.stringify(source?.getBoundingClientRect());
  const start = place();
  this.outcome = async () => {
    await new Promise((done) => setTimeout(done, 100));
    return dropped || place() !== start;
  };
  return source !== null;
}`;

const ARRIVED = `async function () { await ${QUEUED_WORK}; return this.arrived(); }`;
const OUTCOME = 'function () { return this.outcome(); }';

/** Runs a click on the element or a key in it. Fails if that never arrived, or a form that it sends was held back. */
export async function delivering(element: Element, input: string, act: () => Promise<unknown>): Promise<void> {
  const maySend = (input === 'click' || input === 'Enter') && (await element.call(WATCH_FORM, input === 'Enter'));
  await element.call(WATCH_INPUT);
  await act();
  if ((await element.afterwards(ARRIVED)) === false) {
    throw notDone('That did not reach the page', 'A prompt of the browser may be in the way. Use: reload');
  }
  const objection = maySend && (await element.afterwards(OUTCOME));
  if (objection) throw notDone(`The form was not sent: ${objection}`, 'Put that field right, and send it again.');
}

/** Waits for what the page has queued in answer to a change of the element. */
export async function answered(element: Element): Promise<void> {
  await element.afterwards(`function () { return ${QUEUED_WORK}; }`);
}

/** Only HTML's own dragging tells whether a drop was taken. A page that follows the mouse itself does not. */
export async function dragging(element: Element, act: () => Promise<unknown>): Promise<void> {
  const isWatched = await element.call(WATCH_DRAG);
  await act();
  if (isWatched && (await element.afterwards(OUTCOME)) === false) throw notDone('The page did not take the drop there');
}
