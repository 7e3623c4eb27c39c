import { join } from 'node:path';
import type { BrowserCommand } from '../../../core/browser/command.js';
import { ReacherError } from '../../../core/errors.js';
import type { BrowserOutcome } from '../../../core/ports/browser.js';
import type { FileCall } from '../../../core/ports/files.js';
import type { Reply } from '../chromium/agent-browser.js';
import { act, isOnControl } from '../controls/act.js';
import type { Gate } from '../gate.js';
import type { Browser } from '../launch.js';
import { webOrigin } from '../origin.js';
import type { Secrets } from '../secrets.js';
import { createAdmission } from './admission.js';
import { stepsOf, textOf } from './dialect.js';
import { notDone, notLoaded } from './failures.js';
import { enter, type Loading } from './loading.js';
import { navigate } from './navigate.js';
import { takePicture } from './picture.js';
import { createSelection } from './selection.js';
import { type Tab, until } from './tabs.js';
import { createView, type Sight } from './view.js';

const MAX_TABS = 20;

/** One call's turn at the browser. */
export interface Turn extends FileCall {
  outcome: BrowserOutcome;
  /** Whether a person approved the call. */
  approved: boolean;
  /** The tab that its last command ended on. */
  tab?: Tab;
}

/** Runs one command, adds its notes, picture and URL to the turn's outcome, and returns what it printed. */
export type Perform = (command: BrowserCommand, turn: Turn) => Promise<string>;

/** The page is judged before and after each command: nothing is done on, or shown of, one that is not allowed. */
export function createPage(browser: Browser, gate: Gate, secrets: Secrets, publicUrl: string): Perform {
  const { devTools, tabs, own, waitMs } = browser;
  const transfers = own?.transfers;
  const picturePath = join(browser.dir, 'screenshot.png');
  const view = createView(browser);
  const selection = createSelection(view);
  const admit = createAdmission(browser, gate, publicUrl);
  const downloads = (): number => transfers?.begun() ?? 0;

  async function prepare(command: BrowserCommand, { access }: Turn): Promise<Sight> {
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
    await admit.command(command, sight, access);
    if (sight.tab.dialog && isOnControl(command))
      throw notDone('A dialog is open', 'Use: dialog accept, or dialog dismiss');
    await selection.admit(command, sight.tab);
    if (scripted) secrets.admitScript();
    return sight;
  }

  async function carryOut(command: BrowserCommand, sight: Sight, turn: Turn): Promise<Reply | undefined> {
    const { effect, url, secret, files = [] } = command;
    if (isOnControl(command)) {
      const note = await act(command, {
        devTools,
        view,
        sight,
        login: secret && secrets.admitLogin(secret, turn.access),
        admitFrame(frame) {
          const origin = webOrigin(frame);
          if (origin && !turn.approved) admit.unapproved(origin, turn.access, 'That element is in a frame.');
        },
        unpack: async () => (await transfers?.unpack(turn, files)) ?? [],
        async downloading(click) {
          const [before, { since, popups }] = [downloads(), sight.tab];
          await click();
          const didSomething = (): boolean =>
            downloads() > before || sight.tab.since > since || sight.tab.popups > popups;
          if (transfers && !(await until(didSomething, waitMs / 2)))
            throw notDone('The link was clicked, but no download began');
        },
      });
      if (note) turn.outcome.notes.push(note);
      return undefined;
    }
    const reply = effect === 'leaves' ? undefined : await view.run(stepsOf(command, picturePath));
    selection.follow(command, sight.tab);
    if (effect === 'leaves' || url) await navigate(devTools, (await view.look()).tab, command);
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

  /** Throws if the navigation that a command set off brought no page. */
  async function judgeArrival(
    { tab, url }: Sight,
    phase: Loading['phase'],
    wasAsked: boolean,
    notes: string[],
  ): Promise<void> {
    const { visit } = tab;
    if (phase === 'asked' && !wasAsked) throw stillWaiting();
    if (phase === 'asked') {
      await devTools.send('Page.stopLoading', {}, tab.sessionId);
      enter(tab, 'done');
      throw new ReacherError('timeout', `${visit?.url ?? 'The site'} did not answer within ${waitMs / 1000} s`);
    }
    const origin = webOrigin(url) ?? '';
    const problem = (tab.showsError && gate.problemWith(origin)) || own?.takeChallenge(origin);
    if (problem) throw problem;
    if (tab.showsError) throw notLoaded(url, visit);
    if (phase !== 'done') notes.push('The page is open, and parts of it are still loading.');
  }

  return async (command, turn) => {
    const { verb, effect } = command;
    const { access, outcome } = turn;
    const before = await prepare(command, turn);
    const [{ popups, visit }, downloadsBefore] = [before.tab, downloads()];
    const navigates = effect === 'leaves' || command.url !== undefined;
    outcome.url = undefined;
    const [done] = await Promise.allSettled([carryOut(command, before, turn)]);
    let phase =
      effect === 'reads'
        ? 'done'
        : await tabs.settle(effect === 'manages' ? (await view.look()).tab : before.tab, waitMs);
    if (before.tab.popups > popups && phase !== 'asked') {
      await view.awaitPopup(before, waitMs / 2);
      phase = await tabs.settle((await view.look()).tab, waitMs / 4);
    }
    const sight = await view.look();
    const { tab, url, title } = sight;
    turn.tab = tab;
    if (verb === 'tab list' || (verb === 'tab close' && done.status === 'fulfilled')) return listTabs(sight, turn);

    await admit.page(url, access);
    outcome.url = url;
    if (tab !== before.tab && effect !== 'manages') {
      const { tabId } = view.listed().find(({ active }) => active) ?? {};
      outcome.notes.push(
        `The page ${before.tab.closed ? 'closed its' : 'opened a'} tab, so commands now go to ${tabId}.`,
      );
    }
    if (tab.dialog)
      outcome.notes.push(
        `A ${tab.dialog.type} dialog is open: ${tab.dialog.message}. Use: dialog accept, or dialog dismiss`,
      );
    if (done.status === 'rejected') throw done.reason;
    if (effect !== 'reads') await judgeArrival(sight, phase, navigates, outcome.notes);
    const fresh = tab.visit === visit ? undefined : tab.visit;
    if (fresh?.error && (await until(() => downloads() > downloadsBefore, 500))) return 'Downloading';
    if (fresh?.error && navigates) throw notLoaded(fresh.url, fresh);
    if (Number(fresh?.status) >= 400) outcome.notes.push(`The site answered with HTTP ${fresh?.status}.`);

    if (verb === 'screenshot') outcome.image = await takePicture(picturePath);
    if (verb === 'get url') return url;
    return navigates || effect === 'manages' ? `${title} - ${url}` : textOf(command, done.value?.result ?? {});
  };
}

function stillWaiting(): ReacherError {
  return new ReacherError('timeout', 'The tab has asked for its next page, and the site has not answered yet', {
    hint: 'Do not send a form again. Wait on with: get url. To give up: open URL',
  });
}
