import { once } from 'node:events';
import { request } from 'undici';
import { z } from 'zod';
import { messageOf, ReacherError } from '../../core/errors.js';
import type { Guard } from '../../net/guard.js';
import { type AgentBrowser, startAgentBrowser } from './agent-browser.js';
import { startChromium } from './chromium.js';
import { connectDevTools, type DevTools } from './devtools.js';
import type { Gate } from './gate.js';
import { type SocksProxy, startProxy } from './proxy.js';
import { type Tabs, watchTabs } from './tabs.js';
import { createWorkspace, type Workspace } from './workspace.js';

/** A Chromium to start, or the debugging address of a browser that someone else runs. */
export type Source = { executable: string } | { host: string; port: number };

export interface Browser {
  dir: string;
  agentBrowser: AgentBrowser;
  devTools: DevTools;
  tabs: Tabs;
  /** Absent for a browser that we did not start. */
  proxy?: SocksProxy;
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

  async function startOwn(executable: string, workspace: Workspace): Promise<{ url: string; proxy?: SocksProxy }> {
    const proxy = await startProxy(gate.dial);
    undo.push(guard.protect(proxy.port), proxy.close);
    const url = await startChromium(executable, workspace, proxy.port, signal);
    undo.push(guard.protect(Number(new URL(url).port)));
    return { url, proxy };
  }

  async function start(): Promise<Browser> {
    const workspace = await createWorkspace();
    undo.push(workspace.destroy);
    const { url, proxy } =
      'executable' in source
        ? await startOwn(source.executable, workspace)
        : { url: await findDevTools(source, guard, signal), proxy: undefined };
    const crashed = (): void => onLost('the browser crashed');
    const devTools = await connectDevTools(url, signal, crashed);
    const agentBrowser = await startAgentBrowser({
      binary,
      workspace,
      devToolsUrl: url,
      waitMs,
      signal,
      onLost: crashed,
    });
    return { dir: workspace.dir, agentBrowser, devTools, proxy, tabs: watchTabs(devTools, () => onLost('it crashed')) };
  }

  const ready = start();
  const gone = Promise.allSettled([ready, aborted]).then(async () => {
    for (const step of undo) await step();
  });
  return { ready, gone };
}

/** Chromium answers only to an address or `localhost`, and only on the WebSocket path that it names here. */
export async function findDevTools(
  at: { host: string; port: number },
  guard: Guard,
  signal: AbortSignal,
): Promise<string> {
  // Without its port, which the guard holds as one of Reacher's own.
  const addresses = await guard.resolve({ host: at.host, port: 0, allowPrivate: true });
  const attempts = addresses.map(async ({ address, family }) => {
    const authority = `${family === 6 ? `[${address}]` : address}:${at.port}`;
    const { body } = await request(`http://${authority}/json/version`, { signal, reset: true });
    const { webSocketDebuggerUrl } = z.object({ webSocketDebuggerUrl: z.url() }).parse(await body.json());
    return `ws://${authority}${new URL(webSocketDebuggerUrl).pathname}`;
  });
  return Promise.any(attempts).catch(({ errors }: AggregateError) => {
    throw new ReacherError('browser_failed', `No browser answers at ${at.host}:${at.port}: ${messageOf(errors[0])}`, {
      hint: `Start one with --remote-debugging-port=${at.port}, or unset BROWSER_CDP_HOST and BROWSER_CDP_PORT.`,
    });
  });
}
