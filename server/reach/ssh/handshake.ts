import type { Socket } from 'node:net';
import type { AnyAuthMethod, Client, ServerHostKeyAlgorithm } from 'ssh2';
import { ReacherError } from '../../core/errors.js';
import { describeKey, type HostKey } from '../../core/host.js';
import type { Account } from './accounts.js';
import type { Keys } from './member-keys.js';

const LOGIN_TIMEOUT_MS = 20_000;
const KEEPALIVE_MS = 15_000;
/** A server that shows a URL and is then silent for this long is waiting for a person. */
const SILENCE_AFTER_URL_MS = 4_000;

const HOST_KEY_ALGORITHMS: readonly ServerHostKeyAlgorithm[] = [
  'ssh-ed25519',
  'ecdsa-sha2-nistp256',
  'ecdsa-sha2-nistp384',
  'ecdsa-sha2-nistp521',
  'rsa-sha2-512',
  'rsa-sha2-256',
  'ssh-rsa',
];

export interface Handshake {
  client: Client;
  /** The key that the server showed, whether or not it was accepted. */
  shown: HostKey | undefined;
  /** Whether the server proved that it holds that key. */
  proved: boolean;
  /** Set unless the login succeeded. */
  failure: ReacherError | undefined;
}

/** Logs in over a socket. With a `pin`, nothing is sent to a server that shows another key. */
export async function handshake(
  sock: Socket,
  account: Account,
  keys: Keys,
  pin: HostKey | undefined,
): Promise<Handshake> {
  const { default: ssh2 } = await import('ssh2');
  const { login: username } = account;
  const client = new ssh2.Client();
  // Tailscale SSH takes `none`.
  const methods: AnyAuthMethod[] = [
    { type: 'none', username },
    ...keys.map(({ parsed }): AnyAuthMethod => ({ type: 'publickey', username, key: parsed })),
  ];
  let shown: HostKey | undefined;
  let proved = false;
  let silence: NodeJS.Timeout | undefined;

  const failure = await new Promise<ReacherError | undefined>((settle) => {
    client
      .on('handshake', () => {
        proved = true;
      })
      .on('banner', (banner) => {
        const url = /https?:\/\/[!-~]{1,500}/.exec(banner)?.[0];
        if (!url) return;
        clearTimeout(silence);
        silence = setTimeout(() => settle(loginPending(account, url)), SILENCE_AFTER_URL_MS);
      })
      .on('ready', () => settle(undefined))
      .on('error', (error) => {
        sock.destroy();
        settle(
          error.level === 'client-authentication' ? loginFailed(account, keys) : noHandshake(account, error.message),
        );
      })
      .on('close', () => settle(noHandshake(account, 'it closed the connection')))
      .connect({
        sock,
        username,
        readyTimeout: LOGIN_TIMEOUT_MS,
        keepaliveInterval: KEEPALIVE_MS,
        algorithms: { serverHostKey: preferring(pin?.type) },
        // It must not be async: ssh2 takes any promise for a yes. It runs again at each rekeying.
        hostVerifier(blob: Buffer): boolean {
          const key = describeKey(blob);
          shown ??= key;
          return key.fingerprint === (pin ?? shown).fingerprint;
        },
        authHandler(_left, _partial, next) {
          // It has answered, so the URL was part of an ordinary notice.
          clearTimeout(silence);
          const method = methods.shift();
          if (method) next(method);
          else settle(loginFailed(account, keys));
        },
      });
  });
  clearTimeout(silence);
  return { client, shown, proved, failure };
}

/** A host has several keys, and must show the kind that is pinned. */
function preferring(type: string | null | undefined): ServerHostKeyAlgorithm[] {
  const isPinned = (name: string): boolean => name === type || (type === 'ssh-rsa' && name.startsWith('rsa-'));
  return [...HOST_KEY_ALGORITHMS.filter(isPinned), ...HOST_KEY_ALGORITHMS.filter((name) => !isPinned(name))];
}

function loginFailed({ machine, login }: Account, [{ publicKey }]: Keys): ReacherError {
  const file =
    machine.os === 'windows'
      ? `.ssh\\authorized_keys in ${login}'s profile (for an administrator, C:\\ProgramData\\ssh\\administrators_authorized_keys)`
      : `~${login}/.ssh/authorized_keys`;
  return new ReacherError('login_failed', `${machine.host} refused the login ${login}`, {
    hint: `Check that the account exists, and add this line to ${file} on ${machine.host}: ${publicKey}`,
    fields: { public_key: publicKey },
  });
}

function loginPending({ machine }: Account, url: string): ReacherError {
  return new ReacherError('login_pending', `${machine.host} wants a person to confirm this login at ${url}`, {
    hint: 'Nothing was run. The address comes from the host: show it to the user, then repeat the call.',
    fields: { login_url: url },
  });
}

function noHandshake({ machine }: Account, why: string): ReacherError {
  return new ReacherError('handshake_failed', `No SSH login to ${machine.host} came about: ${why.slice(0, 300)}`, {
    hint: `Nothing was run. Check that an SSH server listens on port ${machine.port}.`,
  });
}
