import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { z } from 'zod';
import { ReacherError } from '../../../core/errors.js';
import { startAgentShell } from './agent-shell.js';
import type { Workspace } from './workspace.js';

const replySchema = z.object({
  success: z.boolean(),
  result: z.record(z.string(), z.unknown()).nullish(),
  error: z.string().nullish(),
  warning: z.string().nullish(),
});
export type Reply = z.infer<typeof replySchema>;

/** Runs each command, also after one has failed, and gives one reply for each. */
export type AgentBrowser = (commands: readonly (readonly string[])[]) => Promise<Reply[]>;

interface Options {
  binary: string;
  workspace: Workspace;
  devToolsUrl: string;
  /** How long a command waits for an element or a page. */
  waitMs: number;
  signal: AbortSignal;
  onLost(): void;
}

function agentBrowserEnv({ dir, env }: Workspace, devToolsUrl: string, waitMs: number): Record<string, string> {
  return {
    ...env,
    // It must never find a browser of its own to start, which no proxy would confine.
    PATH: join(dir, 'nothing'),
    AGENT_BROWSER_CDP: devToolsUrl,
    AGENT_BROWSER_CONFIG: join(dir, 'config.json'),
    AGENT_BROWSER_ACTION_POLICY: join(dir, 'policy.json'),
    // This is relative, so that a late command cannot make the directory again once it is deleted.
    AGENT_BROWSER_SOCKET_DIR: '.',
    AGENT_BROWSER_DEFAULT_TIMEOUT: String(waitMs),
    // After stopping for idleness, it would silently start over on a blank page.
    AGENT_BROWSER_IDLE_TIMEOUT_MS: '0',
    AGENT_BROWSER_NO_VERSION_CHECK: '1',
    AGENT_BROWSER_NO_WEBMCP: '1',
  };
}

/** Starts agent-browser's daemon on a browser that is already running. */
export async function startAgentBrowser(options: Options): Promise<AgentBrowser> {
  const { binary, workspace, devToolsUrl, waitMs, signal, onLost } = options;
  const common = { cwd: workspace.daemonDir, env: agentBrowserEnv(workspace, devToolsUrl, waitMs), signal };
  await writeFile(join(workspace.dir, 'config.json'), '{}');
  // The daemon reads this before each command. Its streaming port takes commands too, so none is obeyed while that is open.
  const setPolicy = (policy: object): Promise<void> =>
    writeFile(join(workspace.dir, 'policy.json'), JSON.stringify(policy));
  await setPolicy({ default: 'deny', allow: ['stream_disable'] });

  // The first command starts the daemon, which inherits the fourth pipe and holds it for as long as it lives.
  // The daemon opens a port for streaming, with no password, so it is told of the browser only once that is closed.
  // Until then it gets no option for a browser either, since any of them has it start one.
  const { AGENT_BROWSER_CDP: _url, AGENT_BROWSER_NO_WEBMCP: _option, ...env } = common.env;
  const first = spawn(binary, ['stream', 'disable'], { ...common, env, stdio: ['ignore', 'ignore', 'ignore', 'pipe'] });
  const lifeline = first.stdio[3];
  if (lifeline instanceof Readable) lifeline.on('error', onLost).on('close', onLost).resume();
  const [code] = await once(first, 'exit');
  if (code !== 0) throw new ReacherError('browser_failed', 'agent-browser did not start');
  await setPolicy({ default: 'allow', deny: ['stream_enable'] });

  const shell = startAgentShell(binary, workspace, common, onLost);
  return async (commands) => {
    const stdout = await shell(JSON.stringify(commands));
    const replies = stdout.startsWith('[') ? z.array(replySchema).parse(JSON.parse(stdout)) : [];
    if (replies.length === commands.length) return replies;
    onLost();
    throw signal.reason;
  };
}
