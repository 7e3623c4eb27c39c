import type { Access } from '../../core/access.js';
import type { Call } from '../../core/call.js';
import { ReacherError } from '../../core/errors.js';
import type { PinStore } from '../../core/ports/ssh.js';
import { wayTo } from './machines.js';
import { type Connect, isStillPinned, type Login, type Transport } from './transport.js';
import { createTurns } from './waiting.js';

export const IDLE_MS = 5 * 60_000;
const MAX_IDLE = 500;
const MAX_IDLE_PER_LOGIN = 8;
const MAX_RUNNING_PER_LOGIN = 32;
const MAX_COMMANDS_PER_MEMBER = 256;
/** sshd starts to drop connections at ten that have not logged in (MaxStartups), other replicas' included. */
export const HANDSHAKES_PER_ENDPOINT = 3;

/**
 * One command has a connection to itself. That is how its processes can be found and ended without adding anything to
 * its command line, and why one command's flood of output holds up no other.
 */
export interface Lease {
  transport: Transport;
  reused: boolean;
  release(options: { reusable: boolean }): void;
}

export interface Pool {
  /** Once the call has aborted it starts no new login. With `fresh` it takes no idle connection. */
  lease(login: Login, call: Call, fresh: boolean): Promise<Lease>;
  close(): void;
}

/** Equal for logins that may use each other's connections. */
export function poolKeyOf({ member, machine, login, keys }: Login): string {
  const legacy = wayTo(machine).map(({ legacyAlgorithms }) => legacyAlgorithms);
  const offered = keys.map(({ fingerprint }) => fingerprint);
  return JSON.stringify([member.id, machine.id, machine.endpoint, legacy, login, offered]);
}

export function createPool(connect: Connect, pins: PinStore): Pool {
  const idle = new Map<Transport, { key: string; timer: NodeJS.Timeout }>();
  /** Each connection, with the access under which its pin was last read. */
  const all = new Map<Transport, Access>();
  const commands = new Map<string, number>();
  const running = createTurns(MAX_RUNNING_PER_LOGIN);
  const handshakes = createTurns(HANDSHAKES_PER_ENDPOINT);
  let closed = false;

  const idleUnder = (key: string): Transport[] => [...idle].flatMap(([it, entry]) => (entry.key === key ? [it] : []));

  function wake(transport: Transport): void {
    clearTimeout(idle.get(transport)?.timer);
    idle.delete(transport);
  }

  function drop(transport: Transport): void {
    wake(transport);
    if (all.delete(transport)) transport.close();
  }

  function park(transport: Transport, key: string): void {
    idle.set(transport, { key, timer: setTimeout(() => drop(transport), IDLE_MS) });
    const [oldest] = idle.keys();
    if (oldest && idle.size > MAX_IDLE) drop(oldest);
    for (const spare of idleUnder(key).slice(0, -MAX_IDLE_PER_LOGIN)) drop(spare);
  }

  /** Pins are read again only when `access` is a new object, which any change of a pin brings about on every replica. */
  async function takeIdle(key: string, access: Access): Promise<Transport | undefined> {
    for (let transport = idleUnder(key).at(-1); transport; transport = idleUnder(key).at(-1)) {
      const isPinned = all.get(transport) === access || (await isStillPinned(transport, pins));
      // Another call may have taken it meanwhile.
      if (!idle.has(transport)) continue;
      if (!isPinned) drop(transport);
      else {
        all.set(transport, access);
        wake(transport);
        return transport;
      }
    }
    return undefined;
  }

  async function obtain(
    login: Login,
    key: string,
    { access, signal }: Call,
    fresh: boolean,
  ): Promise<Omit<Lease, 'release'>> {
    const waiting = fresh ? undefined : await takeIdle(key, access);
    if (waiting) return { transport: waiting, reused: true };
    const endTurn = await handshakes(login.machine.endpoint, signal);
    try {
      const freed = fresh ? undefined : await takeIdle(key, access);
      if (freed) return { transport: freed, reused: true };
      const transport = await connect(login);
      all.set(transport, access);
      transport.socket.once('close', () => drop(transport));
      if (closed) drop(transport);
      return { transport, reused: false };
    } finally {
      endTurn();
    }
  }

  function count({ member: { id } }: Login, change: 1 | -1): void {
    const total = (commands.get(id) ?? 0) + change;
    if (total > MAX_COMMANDS_PER_MEMBER) {
      throw new ReacherError(
        'busy',
        `You have ${MAX_COMMANDS_PER_MEMBER} commands under way, so this one was not run`,
        {
          hint: 'Wait for some of them, or stop a job.',
        },
      );
    }
    if (total === 0) commands.delete(id);
    else commands.set(id, total);
  }

  return {
    async lease(login, call, fresh) {
      const key = poolKeyOf(login);
      count(login, 1);
      const endTurn = await running(key, call.signal).catch((error: unknown) => {
        count(login, -1);
        throw error;
      });
      const end = (): void => {
        count(login, -1);
        endTurn();
      };
      const { transport, reused } = await obtain(login, key, call, fresh).catch((error: unknown) => {
        end();
        throw error;
      });
      const release: Lease['release'] = ({ reusable }) => {
        if (reusable && all.has(transport) && !transport.socket.destroyed) park(transport, key);
        else drop(transport);
        end();
      };
      return { transport, reused, release };
    },
    close() {
      closed = true;
      for (const transport of all.keys()) drop(transport);
    },
  };
}
