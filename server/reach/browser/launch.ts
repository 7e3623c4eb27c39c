import { once } from 'node:events';
import type { Guard } from '../../net/guard.js';
import { type AgentBrowser, startAgentBrowser } from './chromium/agent-browser.js';
import { openBridge } from './chromium/bridge.js';
import { answerChallenges } from './chromium/challenges.js';
import { connectDevTools, type DevTools } from './chromium/devtools.js';
import { attachedLine } from './chromium/line.js';
import { type BrowserProxy, startProxy } from './chromium/proxy.js';
import { startChromium } from './chromium/start.js';
import { createWorkspace, type Workspace } from './chromium/workspace.js';
import type { Gate } from './gate.js';
import { type Tabs, watchTabs } from './page/tabs.js';

/** A Chromium to start, or the debugging address of a browser that someone else runs. */
export type Source = { executable: string } | { host: string; port: number };

export interface Browser {
  dir: string;
  agentBrowser: AgentBrowser;
  devTools: DevTools;
  tabs: Tabs;
  /** Absent for a browser that we did not start. */
  proxy?: BrowserProxy;
}

export interface Launch {
  source: Source;
  binary: string;
  guard: Guard;
  gate: Gate;
  waitMs: number;
  /** Everything ends when this aborts. */
  signal: AbortSignal;
  onLost(reason: string): void;
}

/** `gone` resolves after the signal has aborted, once nothing of the browser is left. */
export function launchBrowser(launch: Launch): { ready: Promise<Browser>; gone: Promise<void> } {
  const { source, binary, guard, gate, waitMs, signal, onLost } = launch;
  const aborted = signal.aborted ? undefined : once(signal, 'abort');
  const undo: (() => unknown)[] = [];

  const crashed = (): void => onLost('the browser crashed');

  async function connect(workspace: Workspace): Promise<Pick<Browser, 'devTools' | 'proxy'>> {
    if ('host' in source) {
      return { devTools: await connectDevTools(await attachedLine(source, guard, signal), signal, crashed) };
    }
    const proxy = await startProxy(gate.dial);
    undo.push(guard.protect(proxy.port), proxy.close);
    const devTools = await startChromium(source.executable, workspace, proxy.port, signal, crashed);
    await answerChallenges(devTools, proxy);
    return { devTools, proxy };
  }

  async function start(): Promise<Browser> {
    const workspace = await createWorkspace();
    undo.push(workspace.destroy);
    const { devTools, proxy } = await connect(workspace);
    const devToolsUrl = await openBridge(devTools, signal);
    const agentBrowser = await startAgentBrowser({ binary, workspace, devToolsUrl, waitMs, signal, onLost: crashed });
    return { dir: workspace.dir, agentBrowser, devTools, proxy, tabs: watchTabs(devTools, () => onLost('it crashed')) };
  }

  const ready = start();
  const gone = Promise.allSettled([ready, aborted]).then(async () => {
    for (const step of undo) await step();
  });
  return { ready, gone };
}
