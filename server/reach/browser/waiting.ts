import { setTimeout as sleep } from 'node:timers/promises';

/**
 * A promise, as source, for the end of the work that an action has queued in a frame. A `javascript:` link, a timer of
 * no delay and a message each run in a later task, and after input Chromium holds those back until it has drawn. A
 * hidden frame is never drawn, and its timers are slowed, which messages are not.
 */
export const QUEUED_WORK = `new Promise((done) => {
  const { port1, port2 } = new MessageChannel();
  const post = () => port2.postMessage(0);
  port1.onmessage = () => done();
  if (document.hidden) return post();
  requestAnimationFrame(() => setTimeout(post));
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

/** A page answers nothing while it is busy, shows a dialog or is about to be left. Then this gives undefined. */
export async function ifAnswered<T>(
  tab: { dialog?: object; closed: boolean },
  ms: number,
  asked: Promise<T>,
): Promise<T | undefined> {
  let isOver = false;
  const silence = until(() => isOver || tab.dialog !== undefined || tab.closed, ms).then(() => undefined);
  try {
    return await Promise.race([asked, silence]);
  } finally {
    isOver = true;
  }
}
