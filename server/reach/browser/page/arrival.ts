import type { BrowserCommand } from '../../../core/browser/command.js';
import { ReacherError } from '../../../core/errors.js';
import type { Gate } from '../gate.js';
import type { Browser } from '../launch.js';
import { webOrigin } from '../origin.js';
import { until } from '../waiting.js';
import { notDone, notLoaded, stillWaiting } from './failures.js';
import { followFrames } from './frames.js';
import { enter, type Loading } from './loading.js';
import type { Sight, View } from './view.js';

/** What one command sets off: a new page, a popup, a download, or nothing. */
export interface Arrival {
  /** Throws unless something has begun, for a click on a link that is meant to download. */
  demandDownload(): Promise<void>;
  wait(): Promise<Sight>;
  /** Throws if a navigation brought neither a page nor a download. Resolves to whether it brought a download. */
  judge(sight: Sight, notes: string[]): Promise<boolean>;
}

export function navigates({ effect, url }: BrowserCommand): boolean {
  return effect === 'leaves' || url !== undefined;
}

/** Call it before the command runs. */
export function expectArrival(
  browser: Browser,
  view: View,
  gate: Gate,
  command: BrowserCommand,
  before: Sight,
): Arrival {
  const { devTools, tabs, own, waitMs } = browser;
  const { popups, since, visit: earlier } = before.tab;
  const downloads = own?.transfers.begun() ?? 0;
  const isDownloading = (): boolean => (own?.transfers.begun() ?? 0) > downloads;
  const hasPopup = (): boolean => before.tab.popups > popups;
  // Chromium gives up on a navigation a moment before it announces the download that came instead.
  const turnsToDownload = (): Promise<boolean> => until(isDownloading, own ? waitMs / 4 : 0);
  const awaitFrames = command.effect === 'acts' ? followFrames(devTools, before.tab) : undefined;
  let phase: Loading['phase'] = 'done';

  return {
    async demandDownload() {
      const hasBegun = (): boolean => isDownloading() || hasPopup() || before.tab.since > since;
      if (!own || (await until(hasBegun, waitMs / 2))) return;
      throw notDone(
        'The link was clicked, but no download has begun',
        'If one does, it is in the files of a later call.',
      );
    },
    async wait() {
      const tab = command.effect === 'manages' ? (await view.look()).tab : before.tab;
      if (command.effect !== 'reads') phase = await tabs.settle(tab, waitMs);
      if ((await awaitFrames?.(phase === 'done' ? waitMs / 3 : 0)) === false && phase === 'done') phase = 'parsed';
      if (hasPopup() && phase !== 'asked') {
        if (!(await view.awaitPopup(before, waitMs / 2))) await turnsToDownload();
        phase = await tabs.settle((await view.look()).tab, waitMs / 4);
      }
      return view.look();
    },
    async judge({ tab, url }, notes) {
      if (command.effect === 'reads') return false;
      if (phase === 'asked' && !navigates(command)) throw stillWaiting();
      if (phase === 'asked') {
        await devTools.send('Page.stopLoading', {}, tab.sessionId);
        enter(tab, 'done');
        throw new ReacherError('timeout', `${tab.visit?.url ?? 'The site'} did not answer within ${waitMs / 1000} s`);
      }
      const visit = tab.visit === earlier ? undefined : tab.visit;
      if (visit?.error === 'net::ERR_ABORTED' && visit.status !== 204 && (await turnsToDownload())) return true;
      const origin = webOrigin(url) ?? '';
      const challenge = own?.takeChallenge(origin);
      if (tab.showsError) throw gate.problemWith(origin) ?? challenge ?? notLoaded(url, tab.visit);
      if (challenge && visit?.status === 401) throw challenge;
      if (visit?.error && navigates(command)) throw notLoaded(visit.url, visit);
      if (Number(visit?.status) >= 400) notes.push(`The site answered with HTTP ${visit?.status}.`);
      if (phase !== 'done') notes.push('The page is open, and parts of it are still loading.');
      return false;
    },
  };
}
