import { z } from 'zod';
import type { DevTools } from '../chromium/devtools.js';
import { webOrigin } from '../origin.js';
import type { Sight } from './view.js';

const treeSchema = z.object({
  frame: z.object({ id: z.string(), parentId: z.string().optional(), url: z.string() }),
  get childFrames() {
    return z.array(treeSchema).optional();
  },
});
type Tree = z.infer<typeof treeSchema>;
type Frame = Tree['frame'];

const flattened = ({ frame, childFrames = [] }: Tree): Frame[] => [frame, ...childFrames.flatMap(flattened)];

/** The sites that a tab's frames show. A blank frame belongs to the site of a frame around it. */
export async function sitesInFrames(devTools: DevTools, { tab, targets }: Sight): Promise<string[]> {
  async function framesOf(sessionId: string): Promise<Frame[]> {
    const answer = await devTools.send('Page.getFrameTree', {}, sessionId);
    return flattened(z.object({ frameTree: treeSchema }).parse(answer).frameTree);
  }

  // A frame of another site has a process of its own, and so a tree of its own.
  const apart = targets
    .filter(({ type }) => type === 'iframe')
    .map(async ({ targetId }) => {
      const sessionId = await devTools.attach(targetId);
      return framesOf(sessionId).finally(() => devTools.detach(sessionId));
    });
  const frames = (await Promise.all([framesOf(tab.sessionId), ...apart])).flat();
  const below = (id: string): Frame[] =>
    frames.filter(({ parentId }) => parentId === id).flatMap((frame) => [frame, ...below(frame.id)]);
  return [...new Set(below(tab.targetId).flatMap(({ url }) => webOrigin(url) ?? []))];
}
