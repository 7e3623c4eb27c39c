import { setTimeout as sleep } from 'node:timers/promises';
import type { Loading } from './page/loading.js';

/** How long a busy page, or a slow machine, is given to answer. */
export const BUSY_MS = 8_000;
/** A navigation within the page ends sooner than this. */
const LEAVING_MS = 1_000;
/** How long the next drawing is waited for. A page's is only ever late, but a frame's may never come. */
const DRAWING_MS = { page: 3_000, frame: 500 };

type Asked = Pick<Loading, 'phase' | 'since'> & { dialog?: object; closed: boolean };

/**
 * A promise, as source, for the end of the work that an action has queued in a frame. A `javascript:` link, a timer of
 * no delay and a message each run in a later task, and after input Chromium holds those back until it has drawn. A
 * hidden tab is never drawn, and its timers are slowed, which messages are not. Nor is a frame that is out of sight.
 */
export const QUEUED_WORK = `new Promise((done) => {
  const { port1, port2 } = new MessageChannel();
  const post = () => port2.postMessage(0);
  port1.onmessage = () => done();
  if (document.hidden) return post();
  requestAnimationFrame(() => setTimeout(post));
  setTimeout(post, window === top ? ${DRAWING_MS.page} : ${DRAWING_MS.frame});
  document.addEventListener('visibilitychange', post, { once: true });
})`;

/** Resolves to whether it came true in time. */
export async function until(isTrue: () => boolean | Promise<boolean>, ms: number): Promise<boolean> {
  const end = Date.now() + ms;
  for (let pause = 1; !(await isTrue()); pause = Math.min(pause + 1, 50)) {
    if (Date.now() >= end) return false;
    await sleep(pause);
  }
  return true;
}

/**
 * A page answers nothing while it shows a dialog or waits for the site of its next page, and then this gives undefined.
 * A page that is merely busy is given `ms`.
 */
export async function ifAnswered<T>(tab: Asked, ms: number, asked: Promise<T>): Promise<T | undefined> {
  let isOver = false;
  const isLeaving = (): boolean => tab.phase === 'asked' && Date.now() - tab.since > LEAVING_MS;
  const silence = until(() => isOver || tab.dialog !== undefined || tab.closed || isLeaving(), ms);
  try {
    return await Promise.race([asked, silence.then(() => undefined)]);
  } finally {
    isOver = true;
  }
}
