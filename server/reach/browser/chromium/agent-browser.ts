import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { promisify } from 'node:util';
import { z } from 'zod';
import { ReacherError, systemCode } from '../../../core/errors.js';
import type { Workspace } from './workspace.js';

export const MAX_OUTPUT_BYTES = 16 * 2 ** 20;
/** Long enough for the caller's reply to have left. */
const SPARE_AFTER_MS = 50;

const replySchema = z.object({
  success: z.boolean(),
  result: z.record(z.string(), z.unknown()).nullish(),
  error: z.string().nullish(),
  warning: z.string().nullish(),
});
export type Reply = z.infer<typeof replySchema>;

/** Runs each command, also after one has failed, and gives one reply for each. */
export type AgentBrowser = (commands: readonly (readonly string[])[]) => Promise<Reply[]>;

/** A process that waits for its one input, and resolves to its output. */
type Batch = (input: string) => Promise<string>;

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

  /** Commands go on stdin: in argv, a global flag is obeyed wherever it stands, and other users can read it. */
  function startBatch(): Batch {
    const limits = { maxBuffer: MAX_OUTPUT_BYTES, killSignal: 'SIGKILL' } as const;
    const running = promisify(execFile)(binary, ['--json', 'batch', '--omit-command'], { ...common, ...limits });
    const { stdin } = running.child;
    stdin?.on('error', () => stdin.destroy());
    // It exits with 1 when a command fails, and has printed the replies all the same.
    const ended = running.catch((error: unknown) => error);
    return async (input) => {
      stdin?.end(input);
      const result = await ended;
      signal.throwIfAborted();
      if (systemCode(result) === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER') throw tooMuchOutput();
      return z.object({ stdout: z.string() }).parse(result).stdout;
    };
  }

  // Starting the binary costs about as much as a command, so the next one is started while the caller thinks.
  let spare: Batch | undefined;
  let timer: NodeJS.Timeout | undefined;
  return async (commands) => {
    clearTimeout(timer);
    const batch = spare ?? startBatch();
    spare = undefined;
    const stdout = await batch(JSON.stringify(commands));
    timer = setTimeout(() => {
      if (!signal.aborted) spare = startBatch();
    }, SPARE_AFTER_MS);
    const replies = stdout.startsWith('[') ? z.array(replySchema).parse(JSON.parse(stdout)) : [];
    if (replies.length === commands.length) return replies;
    onLost();
    throw signal.reason;
  };
}

export function tooMuchOutput(): ReacherError {
  return new ReacherError('too_large', `The output is over ${MAX_OUTPUT_BYTES / 2 ** 20} MB`, {
    hint: 'Ask for a part of the page, as with: snapshot -i -s SELECTOR',
  });
}
