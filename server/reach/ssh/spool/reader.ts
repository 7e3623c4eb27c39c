import { ReacherError } from '../../../core/errors.js';
import type { Lease } from '../pool.js';
import type { Transport } from '../transport.js';
import { quoted } from './script.js';
import { openShell, type Shell } from './shell.js';

const MAX_PAUSE_MS = 30_000;
/** Trying again would not help, and might get our address banned. */
const FINAL: readonly string[] = ['host_key_changed', 'login_failed', 'not_found'];

/** The second shell, which reports on a spool. It logs in again whenever its connection is lost. */
export interface Reader {
  /** `away`: the host cannot be reached for now. `barred`: nor will it be. */
  shell(): Promise<Shell | 'away' | 'barred'>;
  /** Whether the command's own connection is still in use. */
  readonly isOnFirst: boolean;
  close(options: { reusable: boolean }): void;
}

export function createReader(directory: string, first: Lease | undefined, logIn: () => Promise<Transport>): Reader {
  let lease = first;
  let shell: Shell | undefined;
  let [failures, nextTryAt, closed] = [0, 0, false];

  function close({ reusable }: { reusable: boolean }): void {
    shell?.close();
    lease?.release({ reusable });
    [shell, lease] = [undefined, undefined];
  }

  async function openOn(transport: Transport): Promise<Shell | undefined> {
    const opened = await openShell(transport);
    if (typeof opened === 'string') return void close({ reusable: false });
    opened.write(`r_dir=${quoted(directory)}\nr_mark read\n`);
    return opened;
  }

  async function reconnect(): Promise<Shell | undefined> {
    const transport = await logIn();
    lease = { transport, reused: false, release: transport.close };
    return closed ? void close({ reusable: false }) : openOn(transport);
  }

  return {
    async shell() {
      if (shell?.isOpen) return shell;
      if (shell) close({ reusable: false });
      if (closed || Date.now() < nextTryAt) return 'away';
      try {
        shell = (lease && (await openOn(lease.transport))) ?? (await reconnect());
      } catch (error) {
        if (error instanceof ReacherError && FINAL.includes(error.code)) return 'barred';
      }
      failures = shell ? 0 : failures + 1;
      nextTryAt = Date.now() + Math.min(250 * 2 ** failures, MAX_PAUSE_MS);
      return shell ?? 'away';
    },
    get isOnFirst() {
      return first !== undefined && lease === first;
    },
    close(options) {
      closed = true;
      close(options);
    },
  };
}
