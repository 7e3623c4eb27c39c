import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Ending, LOST, type Offsets, STREAMS } from '../../../core/job.js';
import { createCapture, type Keeping } from '../capture.js';
import type { Execution } from '../execution.js';
import type { Lease } from '../pool.js';
import type { Transport } from '../transport.js';
import { createJudge } from './ending.js';
import { createReader } from './reader.js';
import { quoted } from './script.js';
import type { Listener, Shell } from './shell.js';

const HURRIED_MS = 200;
const UNHURRIED_MS = 1_000;
/** A host that is out of reach, or never reports an end, is given up on this long after the command's timeout. */
const PATIENCE_MS = 3_600_000;

interface Spooled {
  directory: string;
  /** When it times out, in `Date.now()` time. */
  deadline: number;
  keeping: Keeping;
  logIn(): Promise<Transport>;
}

/** Either a command to start on a connection's shell, or how much has been collected of one that started earlier. */
type Origin = { lease: Lease; shell: Shell; command: string; timeoutMs: number } | { collected: Offsets };

/** Follows a command through its spool. It asks the host only when someone wants to know, or the end is near. */
export function followSpool({ directory, deadline, keeping, logIn }: Spooled, origin: Origin): Execution {
  const from = 'collected' in origin ? origin.collected : { stdout: 0, stderr: 0 };
  const captures = {
    stdout: createCapture('stdout', keeping, from.stdout),
    stderr: createCapture('stderr', keeping, from.stderr),
  };
  const reader = createReader(directory, 'lease' in origin ? origin.lease : undefined, logIn);
  const judge = createJudge();
  let announce = (): void => {};
  const ended = new Promise<void>((resolve) => {
    announce = resolve;
  });
  let ending: Ending | undefined;
  let signal: 'USR1' | 'USR2' | undefined;
  let looking: Promise<void> | undefined;
  /** The first shell, once it has finished with the command. */
  let idle: Shell | undefined;
  let [isNearEnd, isHurried, isAway, isClosed] = [false, false, false, false];
  // The host holds the timeout, in whole seconds. This is for the fractions, and for a host whose clock stood still.
  const timeout = setTimeout(() => kill('USR2'), Math.max(0, deadline - Date.now()));
  const patience = setTimeout(giveUp, Math.max(0, deadline - Date.now()) + PATIENCE_MS).unref();

  function giveUp(): void {
    isAway = true;
    finish(LOST);
  }

  function finish(how: Ending | undefined): void {
    ending ??= how;
    if (ending) announce();
  }

  /** Resolves to whether the shell answered. */
  async function report(shell: Shell, line: string, silenceMs?: number): Promise<boolean> {
    const askedAt = Date.now();
    let state: string[] | undefined;
    const hear: Listener = ([word, ...rest]) => {
      if (word === 'state') state = rest;
      const stream = STREAMS.find((it) => it === word);
      let at = Number(rest[0]);
      if (!stream || !Number.isSafeInteger(at)) return undefined;
      return (bytes) => {
        if (!ending) captures[stream].writeAt(at, bytes);
        at += bytes.length;
      };
    };
    const answered = await shell.ask(line, hear, silenceMs);
    if (answered && 'shell' in origin && shell === origin.shell) idle = shell;
    if (answered && state) finish(judge(state, askedAt));
    return answered;
  }

  async function ask(): Promise<void> {
    const shell = await reader.shell();
    const line = `r_report ${captures.stdout.end()} ${captures.stderr.end()} ${signal ?? ''}`;
    isAway = typeof shell === 'string' || !(await report(shell, line));
    if (!isClosed && (shell === 'barred' || (isAway && Date.now() > deadline + PATIENCE_MS))) finish(LOST);
  }

  function look(): Promise<void> {
    if (ending || isClosed) return Promise.resolve();
    looking ??= ask().finally(() => {
      looking = undefined;
    });
    return looking;
  }

  /** Keeps asking, once the end is near or the first shell can no longer tell of it. */
  async function hurry(firstAfterMs: number): Promise<void> {
    if (isHurried) return;
    isHurried = true;
    for (let pause = firstAfterMs; !ending && !isClosed; pause = isNearEnd ? HURRIED_MS : UNHURRIED_MS) {
      await sleep(pause, undefined, { ref: false });
      await look();
    }
  }

  function kill(how: typeof signal): void {
    signal ??= how;
    isNearEnd = true;
    void hurry(0);
  }

  if ('lease' in origin) {
    const { shell, command, timeoutMs } = origin;
    shell.onNews = () => {
      isNearEnd = true;
      void hurry(HURRIED_MS);
    };
    const line = `r_run ${Math.ceil(timeoutMs / 1000)} ${randomBytes(8).toString('hex')} ${quoted(command)}`;
    void report(shell, line, Number.POSITIVE_INFINITY).then(() => hurry(0));
  }

  return {
    ended,
    spool: { directory, deadline },
    get ending() {
      return ending;
    },
    get isEnding() {
      return isNearEnd && !isAway;
    },
    get isAway() {
      return isAway;
    },
    look,
    take: () => STREAMS.flatMap((stream) => captures[stream].take(ending !== undefined)),
    stop: () => kill('USR1'),
    async close(how) {
      isClosed = true;
      clearTimeout(timeout);
      clearTimeout(patience);
      for (const stream of STREAMS) captures[stream].close();
      const reusable = how === 'reuse' && ending?.status === 'exited' && reader.isOnFirst && !looking && !!idle;
      if (reusable) idle?.write('r_clear\n');
      else if (how !== 'leave' && !isAway) {
        await looking;
        const shell = await reader.shell();
        if (typeof shell !== 'string') await shell.ask('r_remove');
      }
      reader.close({ reusable });
    },
  };
}
