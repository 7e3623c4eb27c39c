import type { Access, CurrentAccess } from '../../core/access.js';
import type { BrowserCommand } from '../../core/browser/command.js';
import { ReacherError } from '../../core/errors.js';
import type { BrowserOutcome } from '../../core/ports/browser.js';
import type { Vault } from '../../core/services.js';
import type { Guard } from '../../net/guard.js';
import { MAX_OUTPUT_BYTES, tooMuchOutput } from './chromium/agent-browser.js';
import { type Approval, createGate } from './gate.js';
import { launchBrowser, type Source } from './launch.js';
import { createPage } from './page/page.js';
import { createSecrets } from './secrets.js';

const START_MS = 40_000;

export interface SessionServices {
  guard: Guard;
  vault: Vault;
  currentAccess: CurrentAccess;
  publicUrl: string;
  /** A command that takes longer ends its browser. */
  commandMs: number;
}

export interface Batch {
  commands: readonly BrowserCommand[];
  approvals: readonly Approval[];
  access: Access;
  /** Once it aborts, no further command starts. */
  signal: AbortSignal;
}

/** One browser, from its start to its end. It runs one batch at a time. */
export interface Session {
  run(batch: Batch): Promise<BrowserOutcome>;
  /** Cuts the connections that the rules no longer allow; all of them when the rules are unknown. */
  enforce(access: Access | undefined): void;
  /** Resolves once nothing of the browser is left. The reason completes "The page is gone: …". */
  end(reason: string): Promise<void>;
  /** Aborts when the session ends, for whatever reason. */
  ended: AbortSignal;
}

export function pageGone(reason: string): ReacherError {
  return new ReacherError('page_gone', `The page is gone: ${reason}`, {
    hint: 'Start again with open URL. Cookies, tabs and refs went with it.',
  });
}

export function failedWith({ code, message, hint }: ReacherError): BrowserOutcome {
  return { stdout: '', notes: [], refused: [], failure: { code, message, hint } };
}

export function startSession(services: SessionServices, memberId: string, source: Source, binary: string): Session {
  const { guard, vault, currentAccess, publicUrl, commandMs } = services;
  const life = new AbortController();
  const gate = createGate(guard, () => currentAccess(memberId));
  const secrets = createSecrets(vault, publicUrl);
  const onLost = (reason: string): void => life.abort(pageGone(reason));
  // agent-browser gives up on an element well before we give up on the browser.
  const waitMs = Math.round(commandMs * 0.6);
  const { ready, gone } = launchBrowser({ source, binary, guard, gate, waitMs, signal: life.signal, onLost });
  const page = within(START_MS, 'The browser did not start', ready).then((browser) => ({
    perform: createPage(browser, gate, secrets, publicUrl),
    proxy: browser.proxy,
  }));
  let started: Awaited<typeof page> | undefined;
  page.catch((error: unknown) => life.abort(error));

  async function within<T>(ms: number, what: string, work: Promise<T>): Promise<T> {
    const message = `${what} within ${ms / 1000} s, so the browser was closed and the outcome is unknown`;
    const timer = setTimeout(() => life.abort(new ReacherError('timeout', message, { hint: 'Use: open URL' })), ms);
    try {
      return await work;
    } catch (error) {
      throw life.signal.aborted ? life.signal.reason : error;
    } finally {
      clearTimeout(timer);
    }
  }

  function enforce(access: Access | undefined): void {
    started?.proxy?.cut((origin) => access !== undefined && !gate.objection(origin, access));
  }

  async function run({ commands, approvals, access, signal }: Batch): Promise<BrowserOutcome> {
    const outcome: BrowserOutcome = { stdout: '', notes: [], refused: [] };
    const printed: string[] = [];
    try {
      started = await page;
      gate.begin(approvals);
      enforce(access);
      for (const command of commands) {
        if (signal.aborted) throw new ReacherError('cancelled', `The call ended before ${command.verb} was run`);
        if (printed.reduce((sum, text) => sum + text.length, 0) > MAX_OUTPUT_BYTES) throw tooMuchOutput();
        printed.push(await within(commandMs, `${command.verb} did not end`, started.perform(command, access, outcome)));
      }
    } catch (error) {
      if (!(error instanceof ReacherError)) throw error;
      const message = commands.length > 1 ? `Command ${printed.length + 1}: ${error.message}` : error.message;
      outcome.failure = {
        code: error.code,
        message: secrets.scrub(message),
        hint: error.hint && secrets.scrub(error.hint),
      };
    }
    return {
      ...outcome,
      stdout: secrets.scrub(printed.join('\n')),
      notes: [...new Set(outcome.notes)].map(secrets.scrub),
      url: outcome.url && secrets.scrub(outcome.url),
      refused: gate.takeRefused().map(secrets.scrub),
    };
  }

  return {
    run,
    enforce,
    ended: life.signal,
    end(reason) {
      onLost(reason);
      return gone;
    },
  };
}
