import type { Access, CurrentAccess } from '../../core/access.js';
import type { BrowserCommand } from '../../core/browser/command.js';
import type { SecretsOf } from '../../core/call.js';
import { ReacherError } from '../../core/errors.js';
import type { BrowserOutcome, SessionKey, SignInStore } from '../../core/ports/browser.js';
import { listNames } from '../../core/ports/driver.js';
import type { Files } from '../../core/ports/files.js';
import { scrubbingWith } from '../../core/secrets.js';
import type { Log, Vault } from '../../core/services.js';
import type { Guard } from '../../net/guard.js';
import { MAX_OUTPUT_BYTES, tooMuchOutput } from './chromium/agent-shell.js';
import { type Weight, weigh } from './chromium/memory.js';
import { type Approval, createGate } from './gate.js';
import { type Browser, launchBrowser, type Source } from './launch.js';
import { failureOf, pageGone, scrubbed } from './outcome.js';
import { createPage, type Perform, type Turn } from './page/page.js';
import { createSecrets } from './secrets.js';
import { keepSignIns } from './sign-ins/keeper.js';

const START_MS = 40_000;
/** Of a call's time, this much is left for keeping a download once it has ended. */
const KEEPING_MS = 20_000;

export interface SessionServices {
  guard: Guard;
  vault: Vault;
  files: Files;
  signIns: SignInStore;
  secretsOf: SecretsOf;
  currentAccess: CurrentAccess;
  log: Log;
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
  /** In `Date.now()` time. */
  deadline: number;
}

/** One browser, from its start to its end. It runs one batch at a time. */
export interface Session {
  run(batch: Batch): Promise<BrowserOutcome>;
  /** Cuts the connections that the rules no longer allow; all of them when the rules are unknown. */
  enforce(access: Access | undefined): void;
  /** Saves the sign-ins between calls, when a page may have renewed its tokens. */
  save(): Promise<unknown>;
  isDownloading(): boolean;
  weigh(): Promise<Weight | undefined>;
  /** Resolves once nothing of the browser is left. The reason completes "The page is gone: …". */
  end(reason: string): Promise<void>;
  /** Aborts when the session ends, for whatever reason. */
  ended: AbortSignal;
}

export function startSession(
  services: SessionServices,
  key: SessionKey,
  first: Access,
  source: Source,
  binary: string,
): Session {
  const { guard, vault, files, currentAccess, publicUrl, commandMs, log } = services;
  const life = new AbortController();
  const gate = createGate(guard, () => currentAccess(key.memberId));
  const secrets = createSecrets(vault, publicUrl);
  const signIns = keepSignIns(services.signIns, vault, key, secrets);
  const onLost = (reason: string): void => life.abort(pageGone(reason));
  let latest = first;
  let restored: string[] = [];
  let lastTurn: Turn | undefined;
  let started: (Browser & { perform: Perform }) | undefined;

  const { ready, gone } = launchBrowser({
    source,
    binary,
    guard,
    files,
    onLost,
    signal: life.signal,
    // agent-browser gives up on an element well before we give up on the browser.
    waitMs: Math.round(commandMs * 0.6),
    async dial(origin, isWebSocket) {
      const socket = await gate.dial(origin, isWebSocket);
      signIns.contact(origin);
      return socket;
    },
    loginFor: (origin) => secrets.admitBasic(origin, latest),
    async furnish(devTools) {
      restored = await signIns.restore(devTools, first);
    },
  });
  const starting = within(START_MS, 'The browser did not start', ready).then((browser) => {
    started = { ...browser, perform: createPage(browser, gate, secrets, publicUrl) };
    return started;
  });
  starting.catch((error: unknown) => life.abort(error));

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
    latest = access ?? latest;
    started?.own?.proxy.cut((origin) => access !== undefined && !gate.objection(origin, access));
  }

  async function save(): Promise<string[]> {
    if (!started?.own || life.signal.aborted) return [];
    try {
      if (lastTurn?.tab) await signIns.visit(started.devTools, lastTurn.tab);
      return await within(commandMs, 'The browser did not answer', signIns.save(started.devTools, latest));
    } catch (err) {
      if (!life.signal.aborted) log.warn({ err }, "a browser's sign-ins were not saved");
      return ['The sign-ins of this session could not be saved just now.'];
    }
  }

  async function run({ commands, approvals, access, signal, deadline }: Batch): Promise<BrowserOutcome> {
    const outcome: BrowserOutcome = { stdout: '', notes: [], refused: [] };
    const scrub = (text: string): string => secrets.scrub(services.secretsOf(access).scrub(text));
    const turn: Turn = { access, signal, outcome, ...scrubbingWith(scrub) };
    const printed: string[] = [];
    try {
      const { perform, devTools, own } = await starting;
      if (restored.length > 0)
        outcome.notes.push(`Saved cookies and storage came back for: ${listNames(restored.splice(0))}.`);
      gate.begin(approvals);
      enforce(access);
      lastTurn = turn;
      for (const command of commands) {
        if (signal.aborted) throw new ReacherError('cancelled', `The call ended before ${command.verb} was run`);
        if (printed.reduce((sum, text) => sum + text.length, 0) > MAX_OUTPUT_BYTES) throw tooMuchOutput();
        if (own && turn.tab && command.effect !== 'reads') await signIns.visit(devTools, turn.tab);
        printed.push(await within(commandMs, `${command.verb} did not end`, perform(command, turn)));
      }
    } catch (error) {
      outcome.failure = failureOf(error, commands.length > 1 ? `Command ${printed.length + 1}: ` : '');
    }
    outcome.notes.push(...(await save()));
    const transfers = life.signal.aborted ? undefined : started?.own?.transfers;
    await transfers?.collect(turn, deadline - KEEPING_MS - Date.now(), outcome).catch((error: unknown) => {
      outcome.failure ??= failureOf(error);
    });
    return scrubbed({ ...outcome, stdout: printed.join('\n'), refused: gate.takeRefused() }, secrets.scrub);
  }

  return {
    run,
    enforce,
    save,
    isDownloading: () => started?.own?.transfers.pending() ?? false,
    weigh: async () => (started?.own ? weigh(started.devTools).catch(() => undefined) : undefined),
    ended: life.signal,
    end(reason) {
      onLost(reason);
      return gone;
    },
  };
}
