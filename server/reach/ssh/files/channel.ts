import { PassThrough, type Readable } from 'node:stream';
import type { ClientChannel } from 'ssh2';
import type { Call } from '../../../core/call.js';
import { ReacherError } from '../../../core/errors.js';
import { type Ending, LOST } from '../../../core/job.js';
import type { Printed } from '../../../core/ports/ssh.js';
import { createCapture, printed } from '../capture.js';
import { killCommand } from '../kill.js';
import { dropIfSilent } from '../liveness.js';
import type { Lease, Pool } from '../pool.js';
import { onConnection, send } from '../start.js';
import type { Login } from '../transport.js';
import { waitFor } from '../waiting.js';

/** A transfer ends this long before its call must, which leaves time to clear up and to say how far it got. */
const MARGIN_MS = 4_000;
const KILL_WAIT_MS = 3_000;
/** This little is kept of any stream however short memory is, so it takes no share of the budget. */
const STDERR = { keptBytes: 64 * 1024, share: () => ({ resize: () => true }) };

/** One login, as one call uses it. */
export interface Place {
  pool: Pool;
  login: Login;
  call: Call;
}

/** A command whose streams flow at the pace of whoever reads them. Each wait on it fails once the time is up. */
export interface Channel {
  stdout: AsyncIterable<Buffer>;
  /** Resolves once the host has room for more, and to false if the command takes no more. */
  write(bytes: Buffer | string): Promise<boolean>;
  endInput(last?: string): void;
  /** Settles only after stdout has been read to its end. */
  ending(): Promise<Ending>;
  stderr(): Omit<Printed, 'stdout'>;
}

interface Options {
  command: string;
  /** Ours needs a POSIX shell, and clears up by itself when its input ends. A member's is killed. */
  whose: 'ours' | 'theirs';
  timeoutMs?: number;
}

/** Runs a command for as long as `work` takes, which is never longer than the call. */
export async function withChannel<T>(place: Place, options: Options, work: (it: Channel) => Promise<T>): Promise<T> {
  const { pool, login, call } = place;
  const { command, whose, timeoutMs = Infinity } = options;
  const { channel, lease, raw, stop, exited, discardOutput } = await onConnection(pool, login, call, async (lease) => {
    // A forced command would run in place of ours. An idle connection that stays silent has died.
    const silence = lease.reused ? dropIfSilent(lease.transport.socket) : undefined;
    const isFit = whose === 'theirs' || (await lease.transport.mayRunShell());
    clearTimeout(silence);
    if (!isFit) {
      lease.release({ reusable: true });
      throw noShell(login);
    }
    return send(lease, { login, command }, call.signal, (opened) => follow(opened, lease));
  });
  const late = new ReacherError('timeout', `The transfer with ${login.machine.host} did not end in time`);
  const timer = setTimeout(() => stop(late), Math.min(timeoutMs, call.deadline - MARGIN_MS - Date.now()));
  const leave = (): void => stop(call.signal.reason);
  call.signal.addEventListener('abort', leave);
  if (call.signal.aborted) leave();
  try {
    return await work(channel);
  } finally {
    clearTimeout(timer);
    call.signal.removeEventListener('abort', leave);
    discardOutput();
    const reusable = exited() && raw.writableLength === 0;
    const killing =
      whose === 'theirs' && !exited() ? killCommand(lease.transport, login.machine.os) : Promise.resolve();
    const released = killing.finally(() => {
      raw.close();
      lease.release({ reusable });
    });
    await waitFor(released, KILL_WAIT_MS);
  }
}

export function noShell({ machine, login }: Login): ReacherError {
  return new ReacherError('not_configured', `${machine.host} gives ${login} no POSIX shell, which path and file need`, {
    hint: 'Nothing was changed. Use command, with stdin for what it is to read.',
  });
}

interface Followed {
  channel: Channel;
  raw: ClientChannel;
  lease: Lease;
  stop(reason: Error): void;
  exited(): boolean;
  discardOutput(): void;
}

function follow(raw: ClientChannel, lease: Lease): Followed {
  const stdout = flowOf(raw, lease.transport.socket);
  const stderr = createCapture('stderr', STDERR);
  let exit: Ending | undefined;
  let stopped: Error | undefined;
  let isClosed = false;
  let wake = (): void => {};

  async function until(isOver: () => boolean): Promise<void> {
    while (!stopped && !isOver()) await new Promise<void>((resolve) => (wake = resolve));
    if (stopped) throw stopped;
  }

  raw.stderr.on('data', stderr.write);
  raw.on('error', () => lease.transport.socket.destroy());
  raw.on('exit', (exitCode: number | null, signal?: string) => {
    exit = { status: 'exited', exitCode, ...(signal && { signal: signal.replace(/\W/g, '').slice(0, 20) }) };
    wake();
  });
  raw.once('close', () =>
    setImmediate(() => {
      isClosed = true;
      wake();
    }),
  );

  const takesNoMore = (): boolean => isClosed || exit !== undefined || !raw.writable;
  const channel: Channel = {
    stdout,
    async write(bytes) {
      if (!takesNoMore()) raw.write(bytes, () => wake());
      await until(() => takesNoMore() || raw.writableLength === 0);
      return !takesNoMore();
    },
    endInput: (last) => void raw.end(last),
    ending: () => until(() => isClosed).then(() => exit ?? LOST),
    stderr: () => printed(stderr.take(true)),
  };
  function stop(reason: Error): void {
    stopped = reason;
    stdout.destroy(reason);
    wake();
  }
  return { channel, raw, lease, stop, exited: () => exit !== undefined, discardOutput: () => stdout.destroy() };
}

/**
 * A channel's stdout. While its reader is behind, the whole connection is paused, which serves no other command meanwhile.
 * Pausing only the channel would let 4 MB queue up in it, for long enough to need a full garbage collection.
 */
function flowOf(channel: Readable, socket: Readable): PassThrough {
  const stdout = new PassThrough({ objectMode: true, highWaterMark: 12 }).on('error', () => {});
  const resume = (): void => void socket.resume();
  channel.on('data', (bytes: Buffer) => stdout.destroyed || stdout.write(bytes) || socket.pause());
  channel.on('end', () => {
    stdout.end();
    resume();
  });
  return stdout.on('drain', resume).on('close', resume);
}
