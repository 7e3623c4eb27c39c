import { z } from 'zod';
import type { DevTools } from '../chromium/devtools.js';
import { webOrigin } from '../origin.js';
import { BUSY_MS, ifAnswered, until } from '../waiting.js';
import { PATIENCE_MS, type Tab } from './tabs.js';
import type { Sight } from './view.js';

const treeSchema = z.object({
  frame: z.object({ id: z.string(), parentId: z.string().optional(), url: z.string() }),
  get childFrames() {
    return z.array(treeSchema).optional();
  },
});
const eventSchema = z.object({ frameId: z.string(), reason: z.string(), disposition: z.string() }).partial();
type Tree = z.infer<typeof treeSchema>;
type Frame = Tree['frame'];

const flattened = ({ frame, childFrames = [] }: Tree): Frame[] => [frame, ...childFrames.flatMap(flattened)];

/** The sites that a tab's frames show. A blank frame belongs to the site of a frame around it. */
export async function sitesInFrames(devTools: DevTools, { tab, targets }: Sight): Promise<string[]> {
  async function framesOf(sessionId: string): Promise<Frame[]> {
    const answer = await devTools.send('Page.getFrameTree', {}, sessionId);
    return flattened(z.object({ frameTree: treeSchema }).parse(answer).frameTree);
  }

  // A frame of another site has a process and a tree of its own. One that does not answer may be in this tab.
  const apart = targets
    .filter(({ type }) => type === 'iframe')
    .map(async ({ targetId, url }) => {
      const asking = devTools.attach(targetId).then((id) => framesOf(id).finally(() => devTools.detach(id)));
      const frames = await ifAnswered(tab, BUSY_MS, asking).catch(() => undefined);
      return frames ?? [{ id: targetId, parentId: tab.targetId, url }];
    });
  const frames = (await Promise.all([framesOf(tab.sessionId), ...apart])).flat();
  const below = (id: string): Frame[] =>
    frames.filter(({ parentId }) => parentId === id).flatMap((frame) => [frame, ...below(frame.id)]);
  return [...new Set(below(tab.targetId).flatMap(({ url }) => webOrigin(url) ?? []))];
}

/**
 * Follows the frames that a link or a form sends to another page from now on. The function that it returns waits for
 * those pages, resolves to whether all have arrived, and ends the following.
 */
export function followFrames(devTools: DevTools, tab: Tab): (waitMs: number) => Promise<boolean> {
  /** When each is given up on. A page may cancel what it has only asked for. */
  const underWay = new Map<string, number>();
  const stop = devTools.listen(({ method, params }) => {
    if (!method.startsWith('Page.')) return;
    const { frameId, reason = '', disposition } = eventSchema.safeParse(params).data ?? {};
    if (!frameId || frameId === tab.targetId) return;
    if (disposition === 'currentTab' && /^(?:formSubmission|anchorClick)/.test(reason)) {
      underWay.set(frameId, Date.now() + PATIENCE_MS.wanted);
    }
    if (method === 'Page.frameStartedNavigating' && underWay.has(frameId)) underWay.set(frameId, Infinity);
    if (/^Page\.(?:frameStoppedLoading|frameDetached|navigatedWithinDocument)$/.test(method)) underWay.delete(frameId);
  });
  const { pages } = tab;
  const isOver = (): boolean =>
    tab.closed ||
    tab.dialog !== undefined ||
    tab.pages > pages ||
    [...underWay.values()].every((at) => at < Date.now());
  return (waitMs) => until(isOver, waitMs).finally(stop);
}
