import { notDone } from '../page/failures.js';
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

const OUTCOME = 'function () { return this.outcome(); }';

/** Runs a click on the element, or Enter in it, and fails if the form that it should have sent was held back. */
export async function sendingForm(element: Element, byEnter: boolean, act: () => Promise<unknown>): Promise<void> {
  const isWatched = await element.call(WATCH_FORM, byEnter);
  await act();
  const objection = await element.afterwards(isWatched ? OUTCOME : 'function () {}');
  if (objection) throw notDone(`The form was not sent: ${objection}`, 'Put that field right, and send it again.');
}

/** Only HTML's own dragging tells whether a drop was taken. A page that follows the mouse itself does not. */
export async function dragging(element: Element, act: () => Promise<unknown>): Promise<void> {
  const isWatched = await element.call(WATCH_DRAG);
  await act();
  if (isWatched && (await element.afterwards(OUTCOME)) === false) throw notDone('The page did not take the drop there');
}
