import type { AgentBrowser, Reply } from '../chromium/agent-browser.js';
import type { DevTools } from '../chromium/devtools.js';
import { until } from '../waiting.js';
import { dialogOpen } from './failures.js';
import type { Tab } from './tabs.js';

/** agent-browser's `click` ends by itself when it opens a dialog, and is given this long to do so. */
const GRACE_MS = 300;

/**
 * A dialog stops the page in the middle of the command that opened it. agent-browser waits for that command and takes
 * no other, not even the one that would answer the dialog. So the command is left waiting, and the answer goes past it.
 */
export interface Dialogs {
  /** Resolves to undefined if a dialog that `tab` opened meanwhile holds the commands up. */
  run(steps: string[][], tab: Tab | undefined): Promise<Reply[] | undefined>;
  /** The tab whose dialog holds a command up. */
  holder(): Tab | undefined;
  /** Carries out `dialog ACTION` in that tab, and lets the command that was held up end. */
  answer(tab: Tab, action: string, promptText?: string): Promise<Reply>;
  /** Dismisses such a dialog, so that the rest of the command cannot reach the tab's next page. */
  release(): Promise<void>;
}

export function createDialogs(agentBrowser: AgentBrowser, devTools: DevTools): Dialogs {
  let held: { tab: Tab; replies: Promise<Reply[]> } | undefined;

  async function unlessHeld(tab: Tab, replies: Promise<Reply[]>, known: Tab['dialog']): Promise<Reply[] | undefined> {
    let isOver = false;
    const ending = replies.finally(() => {
      isOver = true;
      if (held?.replies === replies) held = undefined;
    });
    async function holding(): Promise<Reply[] | undefined> {
      await until(() => isOver || (tab.dialog !== undefined && tab.dialog !== known), Infinity);
      if (await until(() => isOver, GRACE_MS)) return replies;
      held = { tab, replies };
      return undefined;
    }
    return Promise.race([ending, holding()]);
  }

  const holder = (): Tab | undefined => (held?.tab.dialog ? held.tab : undefined);

  async function answer(tab: Tab, action: string, promptText?: string): Promise<Reply> {
    const { dialog } = tab;
    if (action === 'status') return { success: true, result: { hasDialog: true, ...dialog } };
    await devTools.send('Page.handleJavaScriptDialog', { accept: action === 'accept', promptText }, tab.sessionId);
    if (held) await unlessHeld(tab, held.replies, dialog);
    return { success: true };
  }

  return {
    holder,
    answer,
    run: (steps, tab) => (tab ? unlessHeld(tab, agentBrowser(steps), tab.dialog) : agentBrowser(steps)),
    async release() {
      const tab = holder();
      if (tab) await answer(tab, 'dismiss');
      if (held) throw dialogOpen();
    },
  };
}
