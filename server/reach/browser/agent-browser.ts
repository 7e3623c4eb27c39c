import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { z } from 'zod';
import { ReacherError, systemCode } from '../../core/errors.js';
import type { Workspace } from './workspace.js';

export const MAX_OUTPUT_BYTES = 16 * 2 ** 20;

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
    AGENT_BROWSER_CDP: devToolsUrl,
    AGENT_BROWSER_CONFIG: join(dir, 'config.json'),
    // Relative, so that it cannot be made again once it is deleted.
    AGENT_BROWSER_SOCKET_DIR: '.',
    AGENT_BROWSER_DEFAULT_TIMEOUT: String(waitMs),
    // Its own idle stop would silently start over on a blank page.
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

  // The first command starts the daemon, which inherits the fourth pipe and holds it for as long as it lives.
  const first = spawn(binary, ['stream', 'disable'], { ...common, stdio: ['ignore', 'ignore', 'ignore', 'pipe'] });
  const lifeline = first.stdio[3];
  if (lifeline instanceof Readable) lifeline.on('error', onLost).on('close', onLost).resume();
  const [code] = await once(first, 'exit');
  if (code !== 0) throw new ReacherError('browser_failed', 'agent-browser could not attach to the browser');

  // Commands go on stdin: in argv, a global flag is obeyed wherever it stands, and other users can read it.
  return (commands) =>
    new Promise<string>((resolve, reject) => {
      const limits = { maxBuffer: MAX_OUTPUT_BYTES, killSignal: 'SIGKILL' } as const;
      const child = execFile(
        binary,
        ['--json', 'batch', '--omit-command'],
        { ...common, ...limits },
        (error, stdout) => {
          if (signal.aborted) reject(signal.reason);
          else if (systemCode(error) === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER') reject(tooMuchOutput());
          else resolve(stdout);
        },
      );
      child.stdin?.on('error', () => child.stdin?.destroy()).end(JSON.stringify(commands));
    }).then((stdout) => {
      const replies = stdout.startsWith('[') ? z.array(replySchema).parse(JSON.parse(stdout)) : [];
      if (replies.length === commands.length) return replies;
      onLost();
      throw signal.reason;
    });
}

export function tooMuchOutput(): ReacherError {
  return new ReacherError('too_large', `The output is over ${MAX_OUTPUT_BYTES / 2 ** 20} MB`, {
    hint: 'Ask for a part of the page, as with: snapshot -i -s SELECTOR',
  });
}
