import type { ClientChannel } from 'ssh2';
import { CALL_DEADLINE_MS, type Call } from '../../core/call.js';
import { ReacherError } from '../../core/errors.js';
import type { CommandLine } from './command-line.js';
import { type Execution, type Limits, watch } from './execution.js';
import { dropIfSilent, isConnected } from './liveness.js';
import type { Lease, Pool } from './pool.js';
import { followSpool } from './spool/execution.js';
import { createSpoolers, type SpoolerOn } from './spool/spooler.js';
import { TERMINAL } from './terminal.js';
import type { Connect, Login } from './transport.js';
import { waitFor } from './waiting.js';

export interface Order extends Limits {
  login: Login;
  line: CommandLine;
}

/** Starts a command at most once. Only an attempt that provably sent nothing is made again, on a new connection. */
export type Start = (order: Order, call: Call) => Promise<Execution>;

export function createStart(pool: Pool, logInAgain: Connect): Start {
  const spoolerOn = createSpoolers();

  async function spoolerFor({ transport }: Lease, { login, line }: Order, signal: AbortSignal): ReturnType<SpoolerOn> {
    if (line.tty) return { because: 'it runs with a terminal' };
    if (line.os === 'windows') return { because: 'the host runs Windows' };
    const giveUp = (): void => void transport.socket.destroy();
    signal.addEventListener('abort', giveUp);
    const spooler = await spoolerOn(transport, login, Buffer.from(line.stdin ?? ''));
    signal.removeEventListener('abort', giveUp);
    return spooler;
  }

  async function startOn(lease: Lease, order: Order, signal: AbortSignal): Promise<Execution | undefined> {
    const spooler = await spoolerFor(lease, order, signal);
    if (!spooler) return void lease.release({ reusable: false });
    const { login, line, timeoutMs, keeping } = order;
    if ('because' in spooler) {
      return send(lease, { login, ...line }, signal, (channel) => watch(channel, lease, line, order, spooler));
    }
    return followSpool(
      { directory: spooler.directory, deadline: Date.now() + timeoutMs, keeping, logIn: () => logInAgain(login) },
      { lease, shell: spooler.shell, command: line.command, timeoutMs },
    );
  }

  return (order, call) => onConnection(pool, order.login, call, (lease) => startOn(lease, order, call.signal));
}

/** `attempt` resolves to undefined if it sent nothing, and is then made once more, on a new connection. */
export async function onConnection<T>(
  pool: Pool,
  login: Login,
  call: Call,
  attempt: (lease: Lease) => Promise<T | undefined>,
): Promise<T> {
  for (const fresh of [false, true]) {
    const started = await attempt(await leaseInTime(pool, login, call, fresh));
    if (started) return started;
  }
  throw takesNoCommands(login, 'opened no session');
}

function takesNoCommands({ machine }: Login, how: string): ReacherError {
  return new ReacherError('unreachable', `${machine.host} accepted the login but ${how}`, {
    hint: 'Nothing was run. Its SSH server may forbid commands or terminals for this login, or offer only a terminal or SFTP.',
  });
}

async function leaseInTime(pool: Pool, login: Login, call: Call, fresh: boolean): Promise<Lease> {
  const { signal } = call;
  if (!signal.aborted) {
    const leasing = pool.lease(login, call, fresh);
    await waitFor(leasing, CALL_DEADLINE_MS, signal);
    if (!signal.aborted) return leasing;
    leasing.then(
      (late) => late.release({ reusable: true }),
      () => {},
    );
  }
  throw new ReacherError(
    'timeout',
    `No connection to ${login.machine.host} came free in time, so nothing was run there`,
    {
      hint: 'It may be slow to answer, or busy with your other commands. Try again.',
    },
  );
}

/** Sends the command as it is. Resolves to undefined when no channel opened, so that the command was never sent. */
export function send<T>(
  lease: Lease,
  { login, command, tty }: { login: Login; command: string; tty?: boolean },
  signal: AbortSignal,
  follow: (channel: ClientChannel) => T,
): Promise<T | undefined> {
  const { client, socket } = lease.transport;
  if (!isConnected(socket)) {
    lease.release({ reusable: false });
    return Promise.resolve(undefined);
  }
  const giveUp = (): void => void socket.destroy();
  const silence = lease.reused ? dropIfSilent(socket) : undefined;
  signal.addEventListener('abort', giveUp);

  return new Promise((resolve, reject) => {
    client.exec(command, { pty: tty && TERMINAL }, (error, channel) => {
      clearTimeout(silence);
      signal.removeEventListener('abort', giveUp);
      if (!error) return resolve(follow(channel));
      const wasConnected = isConnected(socket);
      lease.release({ reusable: false });
      if (failedToOpen(error)) return resolve(undefined);
      if (wasConnected)
        return reject(
          takesNoCommands(login, `refused ${/pseudo-term/.test(error.message) ? 'a terminal' : 'the command'}`),
        );
      const message = `${login.machine.host} did not confirm the start of the command, so its outcome is unknown`;
      reject(new ReacherError('connection_lost', message, { hint: 'Check whether it ran before you run it again.' }));
    });
  });
}

/** ssh2 gives these two only while it waits for the channel, which is before it sends the command. */
function failedToOpen(error: Error): boolean {
  return 'reason' in error || error.message === 'No response from server';
}
