import { z } from 'zod';
import type { DevTools } from '../chromium/devtools.js';
import { BUSY_MS, ifAnswered, QUEUED_WORK, until } from '../waiting.js';
import { enter, followNetwork, followPage, type Loading } from './loading.js';

/** How long a page is given to get past each phase. After that it counts as open. */
export const PATIENCE_MS = { wanted: 1_500, arrived: 8_000, parsed: 2_000 };

const targetSchema = z.object({
  targetId: z.string(),
  type: z.string(),
  url: z.string(),
  title: z.string(),
  openerId: z.string().optional(),
});
export type DevToolsTarget = z.infer<typeof targetSchema>;

const dialogSchema = z.object({ type: z.string(), message: z.string() });
const treeSchema = z.object({ frameTree: z.object({ frame: z.object({ unreachableUrl: z.string().optional() }) }) });

export interface Tab extends Loading {
  targetId: string;
  sessionId: string;
  /** A confirm or prompt stops the page until it is answered. agent-browser accepts the other kinds by itself. */
  dialog?: z.infer<typeof dialogSchema>;
  /** How many windows its pages have asked for. */
  popups: number;
  closed: boolean;
}

/** What the browser itself says of its tabs. agent-browser's own list lags behind a navigation. */
export interface Tabs {
  /** Answered without the page's help, so also while it hangs or shows a dialog. */
  list(): Promise<DevToolsTarget[]>;
  watch(targetId: string): Promise<Tab>;
  /** Waits for the work that a command has queued in the tab's top frame. */
  drain(tab: Tab): Promise<void>;
  /** Waits for a navigation that a command set off. Resolves to the phase in which it gave up, or to `done`. */
  settle(tab: Tab, waitMs: number): Promise<Loading['phase']>;
}

export function watchTabs(devTools: DevTools, signal: AbortSignal, onCrash: () => void): Tabs {
  const watched = new Map<string, Tab>();

  devTools.listen(followNetwork((frameId) => watched.get(frameId)));
  devTools.listen((event) => {
    const { method, params, sessionId } = event;
    const tab = [...watched.values()].find((it) => it.sessionId === sessionId);
    if (!tab) return;
    if (method === 'Inspector.targetCrashed') onCrash();
    if (method === 'Inspector.detached') tab.closed = watched.delete(tab.targetId);
    if (method === 'Page.windowOpen') tab.popups++;
    if (method === 'Page.javascriptDialogClosed') tab.dialog = undefined;
    const dialog = method === 'Page.javascriptDialogOpening' ? dialogSchema.parse(params) : undefined;
    if (dialog?.type === 'confirm' || dialog?.type === 'prompt') tab.dialog = dialog;
    followPage(tab, tab.targetId, event);
  });
  signal.addEventListener('abort', () => {
    for (const tab of watched.values()) tab.closed = true;
  });

  const ask = (method: string, { sessionId }: Tab): Promise<unknown> =>
    devTools.send(method, {}, sessionId).catch(() => undefined);

  return {
    async list() {
      const found = await devTools.send('Target.getTargets');
      return z.object({ targetInfos: z.array(targetSchema) }).parse(found).targetInfos;
    },
    async watch(targetId) {
      const known = watched.get(targetId);
      if (known) return known;
      const sessionId = await devTools.attach(targetId);
      const tab: Tab = {
        targetId,
        sessionId,
        phase: 'done',
        since: 0,
        showsError: false,
        pages: 0,
        popups: 0,
        closed: false,
      };
      watched.set(targetId, tab);
      void ask('Inspector.enable', tab);
      void ask('Page.enable', tab);
      return tab;
    },
    async drain(tab) {
      await ifAnswered(tab, BUSY_MS, devTools.evaluate(QUEUED_WORK, tab.targetId, tab.sessionId).catch(String));
    },
    async settle(tab, waitMs) {
      const end = Date.now() + waitMs;
      // The page answers in order, so by its answer it has told of any navigation that the command started.
      const tree = treeSchema.safeParse(
        await ifAnswered(tab, Math.min(BUSY_MS, waitMs), ask('Page.getFrameTree', tab)),
      );
      if (tree.success) tab.showsError = tree.data.frameTree.frame.unreachableUrl !== undefined;
      const hasSettled = ({ phase, since }: Tab): boolean =>
        phase === 'done' || (phase !== 'asked' && Date.now() - since > PATIENCE_MS[phase]);
      await until(() => tab.closed || tab.dialog !== undefined || hasSettled(tab), end - Date.now());
      const { phase } = tab;
      if (phase !== 'asked') enter(tab, 'done');
      return tab.closed || tab.dialog || phase === 'wanted' ? 'done' : phase;
    },
  };
}
