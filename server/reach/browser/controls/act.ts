import { z } from 'zod';
import type { BrowserCommand } from '../../../core/browser/command.js';
import type { DevTools } from '../chromium/devtools.js';
import { readingOf, stepsOf } from '../page/dialect.js';
import { notDone } from '../page/failures.js';
import type { Sight, View } from '../page/view.js';
import type { Login } from '../secrets.js';
import { BUSY_MS, ifAnswered } from '../waiting.js';
import { choose, setPicker, toggle } from './choices.js';
import { type Control, controlOf, demand, focus, inspect } from './control.js';
import { answered, delivering, dragging } from './effects.js';
import { type Element, elementRead, focusedElement } from './element.js';
import { typeLogin } from './login.js';
import { demandOnlyMatch } from './matches.js';
import { fillText, type Input, typeKeys, typeText } from './text.js';
import { giveFiles, withChooser } from './upload.js';

const ON_ELEMENT = /^(?:click|dblclick|focus|fill|type|check|uncheck|select|upload|drag)$/;

// A click on the middle of an element lands in a frame that lies there.
const HOLDS_FRAME = `function () {
  const holds = (it) => it.matches('iframe, frame, embed, object') || [...it.children, ...(it.shadowRoot?.children ?? [])].some(holds);
  return holds(this);
}`;

export interface Scene {
  devTools: DevTools;
  view: View;
  sight: Sight;
  login?: Login;
  /** Throws unless the rules allow acting in the control's frame. */
  admitFrame(control: Control): void;
  /** The same for every frame of the tab, before input that may land in any of them. */
  admitAllFrames(): Promise<void>;
  /** Puts the command's files on the disk, and gives their paths. */
  unpack(): Promise<string[]>;
  /** Throws unless the command has started a download. */
  demandDownload(): Promise<void>;
}

const actionOf = ({ verb, args }: BrowserCommand): string => (verb.startsWith('find') ? (args[2] ?? 'click') : verb);

export function isOnControl(command: BrowserCommand): boolean {
  return ON_ELEMENT.test(actionOf(command)) || command.verb === 'press' || command.verb === 'keyboard type';
}

/**
 * Acts on a control, and throws unless that took effect. agent-browser finds the element and moves the mouse, but it
 * reports success whatever came of it. Resolves to a note for the caller, if there is one.
 */
export async function act(command: BrowserCommand, scene: Scene): Promise<string | undefined> {
  const { devTools, view, sight } = scene;
  const action = actionOf(command);
  // A tab character moves the focus, and what follows it is typed wherever that has gone.
  if (/type$/.test(action) && command.args.at(-1)?.includes('\t')) await scene.admitAllFrames();
  if (!ON_ELEMENT.test(action)) return void (await onFocused(command, scene));
  const element = await elementRead(devTools, sight.tab, () => view.run(readingOf(command)));
  await demandOnlyMatch(element, command);
  if (action === 'focus') return void (await focus(element));
  const control = await controlOf(element);
  scene.admitFrame(control);
  const byMouse = async (): Promise<unknown> => {
    if (action === 'drag' || (await element.call(HOLDS_FRAME))) await scene.admitAllFrames();
    return view.input(action === 'upload' ? [['click', command.args[0] ?? '']] : stepsOf(command, ''));
  };
  if (action === 'click' || action === 'dblclick') return void (await click(element, control, byMouse, scene));

  let note: string | undefined;
  if (action === 'fill' || action === 'type') note = await enter(command, element, control, scene);
  else if (action === 'select') {
    demand(control, 'list');
    await choose(control, command.args.slice(1));
  } else if (action === 'check' || action === 'uncheck') {
    demand(control, 'toggle');
    // The middle of a label or a wrapper may be a link, or nothing.
    const isItself = await element.call(
      'function () { return this.matches("input, [aria-checked], [aria-pressed]"); }',
    );
    await toggle(control, action === 'check', isItself ? byMouse : undefined);
  } else if (action === 'upload') await giveFiles(devTools, control, byMouse, scene.unpack);
  else await dragging(element, byMouse);
  await answered(element);
  return note;
}

function inputOf({ devTools, sight: { tab } }: Scene): Input {
  return async (method, params) => {
    if (!tab.dialog) return ifAnswered(tab, BUSY_MS, devTools.send(method, params, tab.sessionId));
    if ('type' in params && params.type === 'keyUp') return undefined;
    throw notDone('The page opened a dialog before all of the text was typed', 'See it with: dialog status');
  };
}

async function enter(
  command: BrowserCommand,
  element: Element,
  control: Control,
  scene: Scene,
): Promise<string | undefined> {
  const text = command.args.at(-1) ?? '';
  if (scene.login) return void (await typeLogin(control, scene.login));
  demand(control, 'text', 'picker', 'list');
  if (control.kind === 'list') return void (await choose(control, [text]));
  // A snapshot gives refs to the month, day and year of a date, which take their digits as keys.
  const isPart =
    /^(?:\d{1,4}|[ap]m)$/i.test(text) && (await element.call('function () { return this.role === "spinbutton"; }'));
  if (control.kind === 'picker' && !isPart) return void (await setPicker(control, text));
  if (control.kind === 'picker') {
    await focus(element);
    await typeKeys(text, inputOf(scene));
    const shown = String((await element.afterwards('function () { return this.textContent; }')) ?? text);
    if (Number(shown) === Number(text) || shown === text.toUpperCase()) return undefined;
    throw notDone(
      'That part of the field did not take the value',
      'Fill in the whole value at once, as in 2026-03-31.',
    );
  }
  const hadFocus = await control.call('function () { return this.matches(":focus"); }');
  await focus(control);
  if (command.verb !== 'type') return fillText(control, text, inputOf(scene));
  return void (await typeText(control, text, inputOf(scene), !hadFocus));
}

async function click(element: Element, control: Control, byMouse: () => Promise<unknown>, scene: Scene): Promise<void> {
  const source = `function () {
    const option = this instanceof HTMLOptionElement && !this.closest('select')?.multiple ? this.value : undefined;
    return { option, downloads: this.closest('a[href][download]') !== null };
  }`;
  const { option, downloads } = z
    .object({ option: z.string().optional(), downloads: z.boolean() })
    .parse(await element.call(source));
  if (control.kind === 'list' && option !== undefined) {
    demand(control, 'list');
    await choose(control, [option]);
    return answered(element);
  }
  if (await withChooser(scene.devTools, () => delivering(element, 'click', byMouse))) throw asksForFile();
  if (downloads) await scene.demandDownload();
}

async function onFocused(command: BrowserCommand, scene: Scene): Promise<void> {
  const { devTools, view, sight } = scene;
  const [text = ''] = command.args;
  const attached: string[] = [];
  try {
    const element = await focusedElement(devTools, sight.tab, async (frameId) => {
      if (sight.targets.some(({ targetId }) => targetId === frameId)) attached.push(await devTools.attach(frameId));
      return attached.at(-1);
    });
    if (!element) throw notDone('No element has the focus', 'Use: focus SELECTOR');
    const control = await inspect(element);
    scene.admitFrame(control);
    if (command.verb === 'press') {
      const press = (): Promise<unknown> => view.input([['press', text]]);
      const pressing = (): Promise<unknown> => delivering(element, text, press);
      if (await withChooser(devTools, pressing)) throw asksForFile();
      return;
    }
    if (control.kind === 'other') {
      throw notDone('Nothing was typed: no field has the focus', 'Use: focus SELECTOR. For a shortcut, use: press KEY');
    }
    demand(control, 'text', 'picker', 'list');
    await (control.kind === 'text' ? typeText(control, text, inputOf(scene), false) : typeKeys(text, inputOf(scene)));
    await answered(element);
  } finally {
    for (const sessionId of attached) devTools.detach(sessionId);
  }
}

function asksForFile(): Error {
  return notDone('That asks for a file, and none was chosen', 'Use: upload SELECTOR FILE_ID');
}
