import { LRUCache } from 'lru-cache';
import { DAY_MS } from '../../../core/wall-clock.js';
import { DEAD_AFTER_MS } from '../liveness.js';
import type { Login, Transport } from '../transport.js';
import { openShell, type Refusal, type Shell } from './shell.js';

/**
 * How long a refusal of the shell is remembered. It is long, since asking starts a forced command. A login that gave the
 * shell last time has probably only had a passing fault.
 */
const DECLINED_MS = { declined: DAY_MS, wrapped: DAY_MS, silent: 3_600_000, afterAccepting: 60_000 };

/** A connection's shell, with its directory on the host. It is ready for a command. */
export interface Spooler {
  shell: Shell;
  directory: string;
}

/** Why a host cannot keep a command, to follow "because". */
export interface Unfit {
  because: string;
  /** It was found out just now, by asking for the shell, which starts a forced command. */
  wasAsked?: boolean;
}

/** Resolves to undefined when the connection is of no use. No command has been sent then. */
export type SpoolerOn = (transport: Transport, login: Login, stdin: Buffer) => Promise<Spooler | Unfit | undefined>;

const NO_SHELL: Unfit = {
  because: 'this login has a restricted shell or a forced command, or the host has no /bin/sh',
};
const NO_ROOM: Unfit = { because: 'this login has nowhere to write there, or the host lacks a standard tool' };

function unfit(transport: Transport, refusal: Refusal): Unfit {
  if (refusal !== 'wrapped') transport.isForced = () => true;
  return NO_SHELL;
}

export function createSpoolers(): SpoolerOn {
  const spoolers = new WeakMap<Transport, Spooler>();
  const roomless = new WeakSet<Transport>();
  const declined = new LRUCache<string, Refusal>({ max: 10_000 });
  const accepted = new LRUCache<string, true>({ max: 10_000 });

  async function open(transport: Transport, { member, machine, login }: Login): Promise<Spooler | Unfit | undefined> {
    const key = JSON.stringify([member.id, machine.id, machine.endpoint, login]);
    const earlier = declined.get(key);
    if (earlier) return unfit(transport, earlier);
    if (roomless.has(transport)) return NO_ROOM;
    if (!(await transport.mayRunShell())) return NO_SHELL;
    const shell = await openShell(transport);
    if (shell === 'no session') return undefined;
    if (typeof shell === 'string') {
      declined.set(key, shell, { ttl: DECLINED_MS[accepted.delete(key) ? 'afterAccepting' : shell] });
      return shell === 'silent' ? undefined : { ...unfit(transport, shell), wasAsked: true };
    }
    accepted.set(key, true);
    let directory = Buffer.alloc(0);
    const hear = (bytes: Buffer): void => {
      directory = Buffer.concat([directory, bytes]).subarray(0, 1_000);
    };
    if (!(await shell.ask('r_prepare', () => hear))) return undefined;
    if (directory.length > 0) return { shell, directory: directory.toString() };
    shell.close();
    roomless.add(transport);
    return NO_ROOM;
  }

  return async (transport, login, stdin) => {
    const earlier = spoolers.get(transport);
    const spooler = earlier?.shell.isOpen ? earlier : await open(transport, login);
    if (!spooler || 'because' in spooler) return spooler;
    spoolers.set(transport, spooler);
    const { shell } = spooler;
    // This answer shows that the connection lives, while it is still safe to try another.
    const patience = spooler === earlier && stdin.length === 0 ? DEAD_AFTER_MS : undefined;
    if (await shell.ask(`r_ready ${stdin.length}`, () => void shell.write(stdin), patience)) return spooler;
    return undefined;
  };
}
