import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import type { DevTools } from '../chromium/devtools.js';

const SETTLE_MS = 5_000;

const targetSchema = z.object({ targetId: z.string(), type: z.string(), url: z.string(), title: z.string() });
export type DevToolsTarget = z.infer<typeof targetSchema>;

const eventSchema = z.object({
  frameId: z.string().optional(),
  disposition: z.string().optional(),
  type: z.string().optional(),
  frame: z.object({ id: z.string(), unreachableUrl: z.string().optional() }).optional(),
});

interface Watched {
  targetId: string;
  sessionId: string;
  loading: boolean;
  /** A confirm or prompt stops the page until it is answered. */
  asking: boolean;
  failed: boolean;
}

/** What the browser itself says of its tabs. agent-browser's own list lags behind a navigation. */
export interface Tabs {
  /** Answered without the page's help, so also while it hangs or shows a dialog. */
  list(): Promise<DevToolsTarget[]>;
  watch(targetId: string): Promise<void>;
  /** A blank tab has the origin of the page that opened it, which its URL does not show. */
  originOf(targetId: string): Promise<string | undefined>;
  /** Waits a while for a navigation that a command set off, and says whether the tab shows an error page. */
  settle(targetId: string): Promise<{ failed: boolean }>;
}

export function watchTabs(devTools: DevTools, onCrash: () => void): Tabs {
  const watched = new Map<string, Watched>();

  devTools.listen(({ method, params, sessionId }) => {
    const tab = [...watched.values()].find((it) => it.sessionId === sessionId);
    if (!tab) return;
    if (method === 'Inspector.targetCrashed') onCrash();
    if (method === 'Inspector.detached') watched.delete(tab.targetId);
    const { frameId, frame, disposition, type } = eventSchema.safeParse(params).data ?? {};
    if (method === 'Page.javascriptDialogOpening') tab.asking = type === 'confirm' || type === 'prompt';
    if (method === 'Page.javascriptDialogClosed') tab.asking = false;
    if (method === 'Page.domContentEventFired') tab.loading = false;
    // A tab's main frame has the tab's id.
    if ((frameId ?? frame?.id) !== tab.targetId) return;
    if (method === 'Page.frameRequestedNavigation' && disposition === 'currentTab') tab.loading = true;
    if (method === 'Page.frameStartedLoading') tab.loading = true;
    if (method === 'Page.frameStoppedLoading' || method === 'Page.navigatedWithinDocument') tab.loading = false;
    if (method === 'Page.frameNavigated') tab.failed = frame?.unreachableUrl !== undefined;
  });

  /** Sends without waiting, since a busy page does not answer, and a tab that closed needs no answer. */
  const nudge = (method: string, { sessionId }: Watched): Promise<unknown> =>
    devTools.send(method, {}, sessionId).catch(() => undefined);

  return {
    async list() {
      const found = await devTools.send('Target.getTargets');
      return z.object({ targetInfos: z.array(targetSchema) }).parse(found).targetInfos;
    },
    async watch(targetId) {
      if (watched.has(targetId)) return;
      const tab = {
        targetId,
        sessionId: await devTools.attach(targetId),
        loading: false,
        asking: false,
        failed: false,
      };
      watched.set(targetId, tab);
      void nudge('Inspector.enable', tab);
      void nudge('Page.enable', tab);
    },
    async originOf(targetId) {
      const tab = watched.get(targetId);
      if (!tab || tab.asking) return undefined;
      return String((await devTools.evaluate('origin', targetId, tab.sessionId)).value);
    },
    async settle(targetId) {
      const tab = watched.get(targetId);
      if (!tab) return { failed: false };
      // The page answers in order, so by its answer it has told of any navigation that the command started.
      let answered = false;
      void nudge('Page.getFrameTree', tab).then(() => {
        answered = true;
      });
      const until = Date.now() + SETTLE_MS;
      while ((!answered || tab.loading) && !tab.asking && watched.has(targetId) && Date.now() < until) await sleep(2);
      tab.loading = false;
      return { failed: tab.failed };
    },
  };
}
