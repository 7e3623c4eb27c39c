import { z } from 'zod';
import type { BrowserCommand } from '../../../core/browser/command.js';
import type { DevTools } from '../chromium/devtools.js';
import { notDone } from './failures.js';
import { enter } from './loading.js';
import type { Tab } from './tabs.js';

const historySchema = z.object({ currentIndex: z.number(), entries: z.array(z.object({ id: z.number() })) });
const navigatedSchema = z.object({ errorText: z.string().optional() });

/**
 * Starts a navigation, which the tab's events then follow. agent-browser's own would wait for every picture, and fail
 * a page that is already usable.
 */
export async function navigate(devTools: DevTools, tab: Tab, { verb, url }: BrowserCommand): Promise<void> {
  const send = (method: string, params?: object): Promise<unknown> => devTools.send(method, params, tab.sessionId);
  let entryId: number | undefined;
  if (verb === 'back' || verb === 'forward') {
    const { currentIndex, entries } = historySchema.parse(await send('Page.getNavigationHistory'));
    entryId = entries[currentIndex + (verb === 'back' ? -1 : 1)]?.id;
    if (entryId === undefined) throw notDone(`This tab has no page to go ${verb} to`);
  }
  if (tab.dialog) await send('Page.handleJavaScriptDialog', { accept: false });
  tab.dialog = undefined;
  tab.visit = undefined;
  enter(tab, 'asked');
  const { since } = tab;
  const started = url
    ? send('Page.navigate', { url })
    : send(entryId === undefined ? 'Page.reload' : 'Page.navigateToHistoryEntry', { entryId });
  // The answer to `Page.navigate` comes only with the site's, so it is not waited for.
  started.then(
    (answer) => {
      const { errorText } = navigatedSchema.parse(answer);
      if (url && errorText && errorText !== 'net::ERR_ABORTED')
        tab.visit ??= { requestId: '', method: 'GET', url, error: errorText };
    },
    () => tab.since === since && enter(tab, 'done'),
  );
}
