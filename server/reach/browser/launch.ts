import { once } from 'node:events';
import type { Socket } from 'node:net';
import type { Files } from '../../core/ports/files.js';
import type { Guard } from '../../net/guard.js';
import { type AgentBrowser, startAgentBrowser } from './chromium/agent-browser.js';
import { openBridge } from './chromium/bridge.js';
import { answerChallenges, type Credential, type TakeChallenge } from './chromium/challenges.js';
import { connectDevTools, type DevTools } from './chromium/devtools.js';
import { attachedLine } from './chromium/line.js';
import { type BrowserProxy, startProxy } from './chromium/proxy.js';
import { startChromium } from './chromium/start.js';
import { createWorkspace, type Workspace } from './chromium/workspace.js';
import { interceptChoosers } from './controls/upload.js';
import { type Tabs, watchTabs } from './page/tabs.js';
import { startTransfers, type Transfers } from './transfers.js';

/** A Chromium to start, or the debugging address of a browser that someone else runs. */
export type Source = { executable: string } | { host: string; port: number };

export interface Browser {
  dir: string;
  agentBrowser: AgentBrowser;
  devTools: DevTools;
  tabs: Tabs;
  /** How long a command waits for an element or a page. */
  waitMs: number;
  /** Absent for a browser that we did not start. */
  own?: { proxy: BrowserProxy; transfers: Transfers; takeChallenge: TakeChallenge };
}

export interface Launch {
  source: Source;
  binary: string;
  guard: Guard;
  files: Files;
  waitMs: number;
  /** Everything ends when this aborts. */
  signal: AbortSignal;
  dial(origin: string, isWebSocket: boolean): Promise<Socket>;
  loginFor(origin: string): Credential;
  /** Gets a Chromium that we started before anything else does. */
  furnish(devTools: DevTools): Promise<void>;
  onLost(reason: string): void;
}

/** `gone` resolves after the signal has aborted, once nothing of the browser is left. */
export function launchBrowser(launch: Launch): { ready: Promise<Browser>; gone: Promise<void> } {
  const { source, binary, guard, waitMs, signal, onLost } = launch;
  const aborted = signal.aborted ? undefined : once(signal, 'abort');
  const undo: (() => unknown)[] = [];
  const crashed = (): void => onLost('the browser crashed');

  async function connect(workspace: Workspace): Promise<Pick<Browser, 'devTools' | 'own'>> {
    if ('host' in source) {
      return { devTools: await connectDevTools(await attachedLine(source, guard, signal), signal, crashed) };
    }
    const proxy = await startProxy(launch.dial, guard.forwarding);
    undo.push(guard.protect(proxy.port), proxy.close);
    const devTools = await startChromium(source.executable, workspace, proxy.port, signal, crashed, guard.authorities);
    await launch.furnish(devTools);
    interceptChoosers(devTools);
    const takeChallenge = await answerChallenges(devTools, proxy, launch.loginFor);
    return {
      devTools,
      own: { proxy, takeChallenge, transfers: await startTransfers(devTools, workspace.dir, launch.files) },
    };
  }

  async function start(): Promise<Browser> {
    const workspace = await createWorkspace();
    undo.push(workspace.destroy);
    const { devTools, own } = await connect(workspace);
    const devToolsUrl = await openBridge(devTools, signal);
    const agentBrowser = await startAgentBrowser({ binary, workspace, devToolsUrl, waitMs, signal, onLost: crashed });
    const tabs = watchTabs(devTools, signal, () => onLost('it crashed'));
    return { dir: workspace.dir, agentBrowser, devTools, tabs, waitMs, own };
  }

  const ready = start();
  const gone = Promise.allSettled([ready, aborted]).then(async () => {
    for (const step of undo) await step();
  });
  return { ready, gone };
}
