import { z } from 'zod';
import { ReacherError } from '../../core/errors.js';
import { examine, type Finding, type Observation, ok, warn } from '../../core/finding.js';
import type { Guard } from '../../net/guard.js';
import { attachedLine } from '../../reach/browser/chromium/line.js';
import { findChromium, HOW_TO_INSTALL } from '../../reach/browser/chromium/programs.js';
import { startProxy } from '../../reach/browser/chromium/proxy.js';
import { startChromium } from '../../reach/browser/chromium/start.js';
import { createWorkspace } from '../../reach/browser/chromium/workspace.js';
import { attachedBrowser } from '../../settings/browser.js';
import type { Config } from '../../settings/config.js';

const TIMEOUT_MS = 60_000;
const FIX = 'Check the Chromium on the server, its free memory, and BROWSER_EXECUTABLE.';

export function checkBrowsers(config: Config, guard: Guard): Promise<Finding>[] {
  const own = examine('chromium', FIX, () => checkChromium(config.BROWSER_EXECUTABLE ?? findChromium(config.PATH)));
  const attach = attachedBrowser(config);
  if (!attach) return [own];
  const attached = examine('attached browser', 'Check BROWSER_CDP_HOST and BROWSER_CDP_PORT.', async () => {
    (await attachedLine(attach, guard, AbortSignal.timeout(10_000))).close();
    return ok(`It answers at ${attach.host}:${attach.port}`);
  });
  return [own, attached];
}

/** Starts it as a session would, because a missing library or sandbox shows only then. */
async function checkChromium(executable: string | undefined): Promise<Observation> {
  if (!executable) return warn('None was found, so the browser tool cannot work', HOW_TO_INSTALL);
  const workspace = await createWorkspace();
  const proxy = await startProxy(() => Promise.reject(new Error('A check reaches no site')));
  const end = new AbortController();
  const abort = (why: string): void => end.abort(new ReacherError('browser_failed', `${executable} ${why}`));
  const timer = setTimeout(abort, TIMEOUT_MS, `did not start in ${TIMEOUT_MS / 1000} s`);
  try {
    const devTools = await startChromium(executable, workspace, proxy.port, end.signal, () => abort('crashed'));
    const { product } = z.object({ product: z.string() }).parse(await devTools.send('Browser.getVersion'));
    return ok(`${executable} starts (${product})`);
  } catch (error) {
    throw end.signal.reason ?? error;
  } finally {
    clearTimeout(timer);
    end.abort();
    proxy.close();
    await workspace.destroy();
  }
}
