import type { BrowserCommand } from '../../../core/browser/command.js';
import { stepsOf } from '../page/dialect.js';
import { notDone } from '../page/failures.js';
import type { Element } from './element.js';

// With no selector, the matches are the elements that read the same. Links to one address count as one.
const MATCHES = `function (selector) {
  const nameOf = (it) => (it.ariaLabel || it.textContent || (it.type === 'submit' ? it.value : '')).trim();
  const isTwin = (it) => nameOf(it) !== '' && nameOf(it) === nameOf(this);
  const addressOf = (it) => /^(?!#|javascript:)./i.test(it.getAttribute('href') ?? '') ? it.href : it;
  try {
    const all = [...this.getRootNode().querySelectorAll(selector ?? this.localName)];
    const shown = all.filter((it) => it.checkVisibility({ visibilityProperty: true }) && !it.closest('[inert], [aria-hidden=true]'));
    return new Set(shown.filter((it) => selector || isTwin(it)).filter((it) => it === this || !(it.contains(this) || this.contains(it))).map(addressOf)).size;
  } catch {
    return 1;
  }
}`;

/** agent-browser takes the first of several matches, which in a list of Delete buttons is seldom the one that was meant. */
export async function demandOnlyMatch(element: Element, command: BrowserCommand): Promise<void> {
  const { verb, args, secret } = command;
  const [first = ''] = args;
  // A one-time code starts in the first of a row of boxes.
  if (secret?.part === 'totp') return;
  if (verb === 'find nth' || /^@e\d+$/.test(first) || (verb === 'find' && /^(?:first|last)$/.test(first))) return;
  const [, locator, byAttribute] = stepsOf(command, '')[0] ?? [];
  const selector = verb !== 'find' ? first : locator === 'first' ? byAttribute : null;
  const count = Number(await element.call(MATCHES, selector));
  if (count < 2) return;
  throw notDone(
    `Nothing was done: ${count} elements on the page match`,
    'Use a ref from: snapshot -i. For the first, use: find first SELECTOR click',
  );
}
