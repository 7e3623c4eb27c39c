import { z } from 'zod';
import type { DevTools } from '../chromium/devtools.js';
import type { Tab } from '../page/tabs.js';
import { BUSY_MS, ifAnswered, until } from '../waiting.js';
import { type Content, type Cookie, cookieSchema, isEmpty, type Storage, storageSchema } from './places.js';
import { READ_STORAGE, writingOf } from './storage-scripts.js';

const readSchema = z.object({ origin: z.string(), storage: storageSchema, isWhole: z.boolean() });

export async function readCookies(devTools: DevTools): Promise<Cookie[]> {
  return z.object({ cookies: z.array(cookieSchema) }).parse(await devTools.send('Storage.getCookies')).cookies;
}

/** Undefined for a page that has no storage or does not answer. */
export async function readStorage(devTools: DevTools, tab: Tab): Promise<z.infer<typeof readSchema> | undefined> {
  if (tab.dialog || tab.phase === 'asked') return undefined;
  const reading = devTools.evaluate(READ_STORAGE, tab.targetId, tab.sessionId).catch(() => undefined);
  const text = (await ifAnswered(tab, BUSY_MS, reading))?.value;
  return typeof text === 'string' ? readSchema.parse(JSON.parse(text)) : undefined;
}

/** Puts saved cookies and storage into a new browser, before anything else uses it. */
export async function fillProfile(devTools: DevTools, places: ReadonlyMap<string, Content>): Promise<void> {
  const cookies = [...places.values()].flatMap((content) => content.cookies ?? []);
  const set = ({ expires, ...cookie }: Cookie): Promise<unknown> =>
    devTools.send('Storage.setCookies', { cookies: [{ ...cookie, ...(expires > 0 && { expires }) }] });
  // One cookie that this Chromium refuses must not keep the others out.
  await Promise.allSettled(cookies.map(set));
  const stored = [...places].flatMap(([origin, { storage }]) =>
    storage && !isEmpty(storage) ? [{ origin, storage }] : [],
  );
  if (stored.length > 0) await writeStorage(devTools, stored);
}

/** Storage can be written only from a page of its origin, so a tab is shown an empty one that no site is asked for. */
async function writeStorage(devTools: DevTools, stored: { origin: string; storage: Storage }[]): Promise<void> {
  const created = await devTools.send('Target.createTarget', { url: 'about:blank' });
  const { targetId } = z.object({ targetId: z.string() }).parse(created);
  const sessionId = await devTools.attach(targetId);
  const stop = devTools.listen(({ method, params }) => {
    if (method !== 'Fetch.requestPaused') return;
    const empty = { responseCode: 200, responseHeaders: [{ name: 'Content-Type', value: 'text/html' }], body: '' };
    const paused = z.object({ requestId: z.string() }).parse(params);
    devTools.send('Fetch.fulfillRequest', { ...paused, ...empty }, sessionId).catch(() => undefined);
  });
  await devTools.send('Fetch.enable', {}, sessionId);
  for (const { origin, storage } of stored) {
    await devTools.send('Page.navigate', { url: origin }, sessionId);
    await devTools.evaluate(writingOf(origin, storage), targetId, sessionId);
  }
  await closeTab(devTools, targetId);
  stop();
}

/** Closing is answered before it is done, and agent-browser must not find this tab. */
async function closeTab(devTools: DevTools, targetId: string): Promise<void> {
  await devTools.send('Target.closeTarget', { targetId });
  await until(
    () =>
      devTools.send('Target.getTargetInfo', { targetId }).then(
        () => false,
        () => true,
      ),
    BUSY_MS,
  );
}
