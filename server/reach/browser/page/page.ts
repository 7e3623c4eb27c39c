import { join } from 'node:path';
import type { BrowserCommand } from '../../../core/browser/command.js';
import { ReacherError } from '../../../core/errors.js';
import type { BrowserOutcome } from '../../../core/ports/browser.js';
import type { FileCall } from '../../../core/ports/files.js';
import type { Reply } from '../chromium/agent-browser.js';
import { act, isOnControl } from '../controls/act.js';
import type { Gate } from '../gate.js';
import type { Browser } from '../launch.js';
import type { Secrets } from '../secrets.js';
import { createAdmission } from './admission.js';
import { type Arrival, expectArrival, navigates } from './arrival.js';
import { stepsOf, textOf } from './dialect.js';
import { dialogOpen, stillWaiting } from './failures.js';
import { navigate } from './navigate.js';
import { takePicture } from './picture.js';
import { createSelection } from './selection.js';
import type { Tab } from './tabs.js';
import { createView, type Sight } from './view.js';

const MAX_TABS = 20;
/** These need no answer from the page, which gives none while it shows a dialog. */
const BESIDE_PAGE = /^(?:dialog |get url|console|errors)/;

/** Whether a command is there to do something, and not to bring an answer. */
function isInput({ verb, args }: BrowserCommand): boolean {
  return /^(?:hover|mouse |dialog |eval)/.test(verb) || (verb.startsWith('find') && args[2] === 'hover');
}

/** One call's turn at the browser. */
export interface Turn extends FileCall {
  outcome: BrowserOutcome;
  /** The tab that its last command ended on. */
  tab?: Tab;
}

/** Runs one command, adds its notes, picture and URL to the turn's outcome, and returns what it printed. */
export type Perform = (command: BrowserCommand, turn: Turn) => Promise<string>;

/** The page is judged before and after each command: nothing is done on, or shown of, one that is not allowed. */
export function createPage(browser: Browser, gate: Gate, secrets: Secrets, publicUrl: string): Perform {
  const { devTools, tabs, own, waitMs } = browser;
  const picturePath = join(browser.dir, 'screenshot.png');
  const view = createView(browser);
  const selection = createSelection(view);
  const admit = createAdmission(browser, gate, publicUrl);
  let current: Tab | undefined;

  async function prepare(command: BrowserCommand, { access, outcome }: Turn): Promise<Sight> {
    const { verb, effect, url, scripted, secret, files } = command;
    if (!own && (scripted || secret || files)) {
      throw new ReacherError(
        'denied',
        'Blocked: an attached browser runs no scripts, and is given no site login or file',
      );
    }
    if (url) await admit.page(url, access);
    // Someone may be using an attached browser.
    if (!own) await view.run([]);
    let sight = await view.look();
    if (sight.tab.phase === 'asked' && (effect === 'reads' || effect === 'acts')) {
      if ((await tabs.settle(sight.tab, waitMs / 2)) === 'asked') throw stillWaiting();
      sight = await view.look();
    }
    if (verb === 'tab new' && own && view.listed().length >= MAX_TABS) {
      throw new ReacherError('busy', `A session has at most ${MAX_TABS} tabs`, { hint: 'Use: tab close' });
    }
    if (sight.tab.dialog && (effect === 'reads' || effect === 'acts') && !BESIDE_PAGE.test(verb)) throw dialogOpen();
    await admit.command(command, sight, access);
    if (effect === 'leaves') await view.release();
    outcome.notes.push(...(await selection.admit(command, sight.tab)));
    if (scripted) secrets.admitScript();
    return sight;
  }

  async function carryOut(
    command: BrowserCommand,
    sight: Sight,
    turn: Turn,
    arrival: Arrival,
  ): Promise<Reply | undefined> {
    const { verb, effect, secret, files = [] } = command;
    if (isOnControl(command)) {
      const note = await act(command, {
        devTools,
        view,
        sight,
        login: secret && secrets.admitLogin(secret, turn.access),
        admitFrame: (control) => admit.frame(control, turn.access),
        admitAllFrames: () => admit.allFrames(sight, turn.access),
        unpack: async () => (await own?.transfers.unpack(turn, files)) ?? [],
        demandDownload: arrival.demandDownload,
      });
      if (note) turn.outcome.notes.push(note);
      return undefined;
    }
    const run = isInput(command) ? view.input : view.run;
    const reply = effect === 'leaves' ? undefined : await run(stepsOf(command, picturePath));
    if (effect === 'acts' || verb === 'dialog dismiss') await tabs.drain(sight.tab);
    selection.follow(command, sight.tab);
    if (navigates(command)) await navigate(devTools, (await view.look()).tab, command);
    return reply;
  }

  async function listTabs({ targets }: Sight, { access, outcome }: Turn): Promise<string> {
    const lines = view.listed().map(async ({ tabId, targetId, active, label }) => {
      const { url = '', title = '' } = targets.find((it) => it.targetId === targetId) ?? {};
      const isOpen = await admit.page(url, access).then(
        () => true,
        () => false,
      );
      if (isOpen && active) outcome.url = url;
      const shown = isOpen ? `${title} - ${url}` : '(a page that is not open to you)';
      return `${active ? '*' : ' '} ${tabId}${label ? ` (${label})` : ''} ${shown}`;
    });
    return (await Promise.all(lines)).join('\n');
  }

  /** What the page did by itself, which the caller must know before the next command. */
  function surprises(earlier: Tab | undefined, { tab }: Sight): string[] {
    const { tabId } = view.listed().find(({ active }) => active) ?? {};
    const { dialog } = tab;
    return [
      earlier &&
        earlier !== tab &&
        `The page ${earlier.closed ? 'closed its' : 'opened a'} tab, so commands now go to ${tabId}.`,
      dialog && `A ${dialog.type} dialog is open: ${dialog.message}. Use: dialog accept, or dialog dismiss`,
    ].filter((note) => typeof note === 'string');
  }

  return async (command, turn) => {
    const { verb, effect } = command;
    const { access, outcome } = turn;
    const before = await prepare(command, turn);
    const arrival = expectArrival(browser, view, gate, command, before);
    outcome.url = undefined;
    const [done] = await Promise.allSettled([carryOut(command, before, turn, arrival)]);
    const sight = await arrival.wait();
    const { url, title } = sight;
    const earlier = effect === 'manages' ? undefined : current;
    current = sight.tab;
    turn.tab = sight.tab;
    if (verb === 'tab list' || (verb === 'tab close' && done.status === 'fulfilled')) return listTabs(sight, turn);

    await admit.page(url, access);
    // Until a site answers, the browser gives the address that it is asking for.
    if (sight.tab.phase !== 'asked') outcome.url = url;
    outcome.notes.push(...surprises(earlier, sight));
    if (done.status === 'rejected') throw done.reason;
    if (await arrival.judge(sight, outcome.notes)) return 'Downloading';

    if (verb === 'screenshot') outcome.image = await takePicture(picturePath);
    if (verb === 'get url') return url;
    return navigates(command) || effect === 'manages' ? `${title} - ${url}` : textOf(command, done.value?.result ?? {});
  };
}
