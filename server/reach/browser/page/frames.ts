import { z } from 'zod';
import type { DevTools } from '../chromium/devtools.js';
import { webOrigin } from '../origin.js';
import { ifAnswered } from '../waiting.js';
import type { Sight } from './view.js';

const ANSWER_MS = 3_000;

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

  // A frame of another site has a process and a tree of its own. One that does not answer may be in this tab.
  const apart = targets
    .filter(({ type }) => type === 'iframe')
    .map(async ({ targetId, url }) => {
      const asking = devTools.attach(targetId).then((id) => framesOf(id).finally(() => devTools.detach(id)));
      const frames = await ifAnswered(tab, ANSWER_MS, asking).catch(() => undefined);
      return frames ?? [{ id: targetId, parentId: tab.targetId, url }];
    });
  const frames = (await Promise.all([framesOf(tab.sessionId), ...apart])).flat();
  const below = (id: string): Frame[] =>
    frames.filter(({ parentId }) => parentId === id).flatMap((frame) => [frame, ...below(frame.id)]);
  return [...new Set(below(tab.targetId).flatMap(({ url }) => webOrigin(url) ?? []))];
}
