import { z } from 'zod';
import type { DevTools } from '../chromium/devtools.js';
import { notDone } from '../page/failures.js';
import type { Tab } from '../page/tabs.js';
import { BUSY_MS, ifAnswered } from '../waiting.js';

const MAX_FRAME_DEPTH = 8;

const FOCUSED = `(() => {
  let element = document.activeElement;
  while (element?.shadowRoot?.activeElement) element = element.shadowRoot.activeElement;
  return element;
})()`;

const UNFIT = notDone('That element does not take this command');

const handleSchema = z.object({ objectId: z.string() });
const nodeSchema = z.object({ node: z.object({ backendNodeId: z.number(), frameId: z.string().optional() }) });
const calledSchema = z.object({
  result: z.object({ objectId: z.string().optional(), value: z.unknown().optional() }),
  exceptionDetails: z.object({}).optional(),
});

/** One element, held in a world of our own, so that neither the page's scripts nor a navigation can swap it. */
export interface Element {
  /** Calls a function, given as source, with the element as `this`. */
  call(source: string, ...args: unknown[]): Promise<unknown>;
  /** The same after an action, to which the page may have answered with a dialog or by leaving. Then it gives undefined. */
  afterwards(source: string, ...args: unknown[]): Promise<unknown>;
  /** The element that such a function returns. */
  derive(source: string): Promise<Element>;
  /** Sends a request of the protocol about this element. */
  send(method: string, params?: object): Promise<unknown>;
}

interface Handle {
  objectId: string;
  sessionId?: string;
}

function elementOf(devTools: DevTools, tab: Tab, { objectId, sessionId }: Handle): Element {
  const send: Element['send'] = (method, params) => devTools.send(method, { objectId, ...params }, sessionId);

  async function invoke(
    functionDeclaration: string,
    args: unknown[],
    returnByValue: boolean,
  ): Promise<z.infer<typeof calledSchema>['result']> {
    const params = {
      functionDeclaration,
      arguments: args.map((value) => ({ value })),
      returnByValue,
      awaitPromise: true,
    };
    const { result, exceptionDetails } = calledSchema.parse(await send('Runtime.callFunctionOn', params));
    if (exceptionDetails) throw UNFIT;
    return result;
  }

  const call: Element['call'] = async (source, ...args) => (await invoke(source, args, true)).value;
  return {
    send,
    call,
    afterwards: (source, ...args) =>
      ifAnswered(
        tab,
        BUSY_MS,
        call(source, ...args).catch((error: unknown) => (error === UNFIT ? Promise.reject(error) : undefined)),
      ),
    derive: async (source) =>
      elementOf(devTools, tab, { ...handleSchema.parse(await invoke(source, [], false)), sessionId }),
  };
}

/**
 * The element that one of agent-browser's commands reads. Only agent-browser can resolve a ref or a locator in the
 * selected frame, and its reply does not name the element, so the handle is taken from its last request to the browser.
 */
export async function elementRead(devTools: DevTools, tab: Tab, read: () => Promise<unknown>): Promise<Element> {
  let theirs: Handle | undefined;
  const stop = devTools.listen(({ method, params, sessionId }) => {
    const handle = method === 'Runtime.callFunctionOn' && handleSchema.safeParse(params).data;
    if (handle) theirs = { ...handle, sessionId };
  });
  await read().finally(stop);
  const found = theirs && elementOf(devTools, tab, theirs);
  const node = nodeSchema.safeParse(await found?.send('DOM.describeNode').catch(() => undefined)).data?.node;
  if (!found || !node)
    throw notDone('That is not a selector that the browser understands', 'Use CSS, or a ref from: snapshot -i');
  return isolated(devTools, tab, found, node.backendNodeId, theirs?.sessionId);
}

async function isolated(
  devTools: DevTools,
  tab: Tab,
  found: Element,
  backendNodeId: number,
  sessionId?: string,
): Promise<Element> {
  const root = await found.derive('function () { return this.ownerDocument.documentElement; }');
  const { frameId = '' } = nodeSchema.parse(await root.send('DOM.describeNode')).node;
  const executionContextId = await devTools.world(frameId, sessionId);
  const resolved = await devTools.send('DOM.resolveNode', { backendNodeId, executionContextId }, sessionId);
  const element = elementOf(devTools, tab, { ...z.object({ object: handleSchema }).parse(resolved).object, sessionId });
  // The page could have lied about the frame, on whose origin a site login depends.
  if (await element.call('function () { return this.ownerDocument === document; }')) return element;
  throw notDone('That element has left the page', 'Get new refs with: snapshot -i');
}

/** The element that has the focus, in whichever frame. `sessionOf` knows the frames that are targets of their own. */
export async function focusedElement(
  devTools: DevTools,
  tab: Tab,
  sessionOf: (frameId: string) => Promise<string | undefined>,
): Promise<Element | undefined> {
  let { targetId: frameId, sessionId } = tab;
  for (let depth = 0; depth < MAX_FRAME_DEPTH; depth++) {
    const { objectId } = await devTools.evaluate(FOCUSED, frameId, sessionId);
    if (!objectId) break;
    const element = elementOf(devTools, tab, { objectId, sessionId });
    const inner = nodeSchema.parse(await element.send('DOM.describeNode')).node.frameId;
    if (!inner || inner === frameId) return element;
    frameId = inner;
    sessionId = (await sessionOf(inner)) ?? sessionId;
  }
  return undefined;
}
