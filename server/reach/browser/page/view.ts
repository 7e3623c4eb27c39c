import { z } from 'zod';
import type { Reply } from '../chromium/agent-browser.js';
import type { Browser } from '../launch.js';
import { ifAnswered, until } from '../waiting.js';
import { createDialogs } from './dialogs.js';
import { dialogOpen, fromAgentBrowser } from './failures.js';
import type { DevToolsTarget, Tab } from './tabs.js';

const POPUP_MS = 5_000;

const listSchema = z.array(
  z.object({ tabId: z.string(), targetId: z.string(), active: z.boolean(), label: z.string().nullish() }),
);
type Listed = z.infer<typeof listSchema>[number];

export interface Sight {
  /** The tab that commands go to. */
  tab: Tab;
  url: string;
  title: string;
  targets: DevToolsTarget[];
}

/** agent-browser, and the tab that it is on. */
export interface View {
  /** Runs commands of agent-browser's. Resolves to the last reply, or throws the first failure. */
  run(steps: string[][]): Promise<Reply | undefined>;
  /** The same for input, which has done its part once the page answers it with a dialog. */
  input(steps: string[][]): Promise<Reply | undefined>;
  /** Ends a command that a dialog holds up. */
  release(): Promise<void>;
  /** Follows a tab that a page has opened, and goes back to its opener when it closes. */
  look(): Promise<Sight>;
  /** Waits for the tab that a page asked for since `before`, and for its page. Resolves to whether it stayed open. */
  awaitPopup(before: Sight, waitMs: number): Promise<boolean>;
  listed(): readonly Listed[];
}

export function createView({ agentBrowser, devTools, tabs }: Browser): View {
  const dialogs = createDialogs(agentBrowser, devTools);
  let listed: Listed[] = [];
  let tab: Tab | undefined;
  let last: DevToolsTarget | undefined;
  const activeAmong = (targets: DevToolsTarget[]): DevToolsTarget | undefined =>
    targets.find(({ targetId }) => listed.some((it) => it.active && it.targetId === targetId));
  const newAmong = (targets: DevToolsTarget[], known: readonly { targetId: string }[]): DevToolsTarget | undefined =>
    targets.findLast(({ type, targetId }) => type === 'page' && !known.some((it) => it.targetId === targetId));

  async function run(steps: string[][], isInput = false): Promise<Reply | undefined> {
    const [verb, action = '', text] = steps[0] ?? [];
    const holder = dialogs.holder();
    if (holder && verb === 'dialog') return dialogs.answer(holder, action, text);
    if (holder && verb) throw dialogOpen();
    const replies = holder ? undefined : await dialogs.run([...steps, ['tab', 'list']], tab);
    if (!replies && verb && !isInput) throw dialogOpen();
    if (!replies) return undefined;
    listed = listSchema.parse(replies.pop()?.result?.tabs ?? listed);
    const failed = replies.find(({ success }) => !success);
    if (failed) throw fromAgentBrowser(failed.error ?? 'The command failed');
    return replies.at(-1);
  }

  // A popup that only brings a download closes itself, and may do so while it is being looked at.
  const look = (): Promise<Sight> => lookOnce().catch(lookOnce);

  async function lookOnce(): Promise<Sight> {
    let targets = await tabs.list();
    const isOpen = (id?: string): boolean => targets.some(({ targetId }) => targetId === id);
    const opener = last && !isOpen(last.targetId) && isOpen(last.openerId) ? last.openerId : undefined;
    if (opener || !activeAmong(targets) || newAmong(targets, listed)) {
      const isEmpty = !newAmong(targets, []);
      await run(opener ? [['tab', opener]] : isEmpty ? [['tab', 'new']] : []);
      targets = await tabs.list();
    }
    last = activeAmong(targets);
    if (!last) throw fromAgentBrowser('tab_gone');
    tab = await tabs.watch(last.targetId);
    return { tab, url: last.url, title: last.title, targets };
  }

  return {
    run,
    input: (steps) => run(steps, true),
    release: dialogs.release,
    look,
    listed: () => listed,
    async awaitPopup(before, waitMs) {
      const popup = async (): Promise<DevToolsTarget | undefined> => newAmong(await tabs.list(), before.targets);
      await until(async () => (await popup()) !== undefined, POPUP_MS / 5);
      // A tab has no URL until its site has answered.
      await until(async () => (await popup())?.url !== '', waitMs);
      const { tab, url } = await look();
      // A blank popup that its opener writes into counts as loading for ever.
      if (url === 'about:blank') return true;
      const state = (): Promise<unknown> =>
        devTools.evaluate('document.readyState', tab.targetId, tab.sessionId).then(({ value }) => value, String);
      await until(async () => (await ifAnswered(tab, POPUP_MS, state())) !== 'loading', POPUP_MS);
      return (await popup()) !== undefined;
    },
  };
}
