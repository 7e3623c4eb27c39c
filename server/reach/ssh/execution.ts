import type { ClientChannel } from 'ssh2';
import { type Ending, LOST, type Piece, type Spool } from '../../core/job.js';
import { createCapture, type Keeping } from './capture.js';
import { createClixmlDecoder } from './clixml.js';
import type { CommandLine } from './command-line.js';
import { killCommand } from './kill.js';
import { afterReading } from './liveness.js';
import { pace } from './pace.js';
import type { Lease } from './pool.js';
import type { Unfit } from './spool/spooler.js';
import { createStripper } from './terminal.js';
import { waitFor } from './waiting.js';

/** How long output may follow the shell's exit while a child holds the pipes open. */
export const LINGER_MS = 1_000;
/** After an exit, packets this large are taken for output that sshd still held, and the wait starts anew for each. */
const BACKLOG_PACKET_BYTES = 4_096;
const MAX_BACKLOG_BYTES = 4 * 1024 * 1024;

export interface Limits {
  timeoutMs: number;
  keeping: Keeping;
}

/** A command that has started. */
export interface Execution {
  /** Never rejects. */
  readonly ended: Promise<void>;
  readonly ending: Ending | undefined;
  /** It has exited or is being killed, so its ending is near. */
  readonly isEnding: boolean;
  /** Where the host keeps it. Without one, it depends on this connection, for the reason in `fragile`. */
  readonly spool?: Spool;
  readonly fragile?: string;
  /** The host was asked for a shell just before, and gave none. */
  readonly wasAsked?: boolean;
  /** Its host cannot be reached for now. */
  readonly isAway: boolean;
  /** Brings its output and its ending up to date. Never rejects. */
  look(): Promise<void>;
  /** What it has printed since this was last called. */
  take(): Piece[];
  stop(): void;
  /**
   * Lets go of it. `leave` keeps its spool for another replica, and `remove` does not. `reuse` is for a spool that no
   * job has ever named, which may serve the connection's next command.
   */
  close(how: 'leave' | 'remove' | 'reuse'): Promise<void>;
}

/**
 * Follows a command that has no spool: it reads the channel to its end, and then gives the connection back. Call it in
 * ssh2's callback itself, since the command's exit may come in the same packet.
 */
export function watch(
  channel: ClientChannel,
  lease: Lease,
  line: CommandLine,
  limits: Limits,
  { because, wasAsked }: Unfit,
): Execution {
  const stdout = createCapture('stdout', limits.keeping);
  const stderr = createCapture('stderr', limits.keeping);
  const clixml = line.powershell ? createClixmlDecoder() : undefined;
  const stripper = line.tty ? createStripper() : undefined;
  const timeout = setTimeout(() => void kill('timed_out'), limits.timeoutMs);
  const closed = new Promise<void>((resolve) => channel.once('close', () => setImmediate(resolve)));
  let announce = (): void => {};
  const ended = new Promise<void>((resolve) => {
    announce = resolve;
  });
  let ending: Ending | undefined;
  let exit: Ending | undefined;
  let killing = false;
  let linger: NodeJS.Timeout | undefined;
  let backlog = 0;
  let isClosed = false;

  function finish(how: Ending): void {
    if (ending) return;
    if (clixml) stderr.write(clixml.end());
    if (stripper) stdout.write(stripper.end());
    ending = how;
    clearTimeout(timeout);
    clearTimeout(linger);
    // ssh2 keeps a channel open for as long as some of its stdin is unsent.
    const reusable = how.status === 'exited' && channel.writableFinished;
    channel.close();
    lease.release({ reusable });
    announce();
  }

  function receive(bytes: Buffer, write: (bytes: Buffer) => void): void {
    if (ending) return;
    write(bytes);
    if (!exit || bytes.length < BACKLOG_PACKET_BYTES) return;
    backlog += bytes.length;
    if (backlog < MAX_BACKLOG_BYTES) lingerAfter(exit);
  }

  function lingerAfter(how: Ending): void {
    if (killing || ending) return;
    clearTimeout(linger);
    const timer = afterReading(LINGER_MS, () => linger === timer && finish(how));
    linger = timer;
  }

  async function kill(status: 'timed_out' | 'stopped'): Promise<void> {
    if (killing || exit || ending) return;
    killing = true;
    const result = await killCommand(lease.transport, line.os);
    // Tailscale SSH ends a command when its channel closes.
    if (result !== 'gone') channel.close();
    await waitFor(closed, LINGER_MS);
    // Whatever still holds the channel open is a process that the kill did not find.
    const confirmed = result === 'gone' ? isClosed : result === 'unknown' && exit !== undefined && line.os === 'posix';
    finish({ status, exitCode: null, ...(!confirmed && { unconfirmed: true }) });
  }

  channel.on('data', (bytes: Buffer) => receive(bytes, (it) => stdout.write(stripper?.write(it) ?? it)));
  channel.stderr.on('data', (bytes: Buffer) => receive(bytes, (it) => stderr.write(clixml?.write(it) ?? it)));
  pace(channel);
  pace(channel.stderr);
  channel.on('exit', (exitCode: number | null, signal?: string) => {
    exit = { status: 'exited', exitCode, ...(signal && { signal: signal.replace(/\W/g, '').slice(0, 20) }) };
    lingerAfter(exit);
  });
  void closed.then(() => {
    isClosed = true;
    if (!killing) finish(exit ?? LOST);
  });
  channel.end(line.stdin);

  return {
    ended,
    fragile: because,
    wasAsked,
    isAway: false,
    look: async () => {},
    async close() {
      finish(LOST);
      stdout.close();
      stderr.close();
    },
    get ending() {
      return ending;
    },
    get isEnding() {
      return killing || exit !== undefined;
    },
    take: () => [stdout, stderr].flatMap((capture) => capture.take(ending !== undefined)),
    stop: () => void kill('stopped'),
  };
}
