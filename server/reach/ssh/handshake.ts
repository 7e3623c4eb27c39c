import type { Client } from 'ssh2';
import type { ReacherError } from '../../core/errors.js';
import { describeKey, type HostKey } from '../../core/host.js';
import type { Link } from '../../net/relay.js';
import type { Account } from './accounts.js';
import { isConnected } from './liveness.js';
import { algorithmsFor } from './login/algorithms.js';
import type { Offer, Offers } from './login/offers.js';
import { onChannelError, protocolOf } from './login/packets.js';
import { type Heard, loginFailure, loginPending, TOO_MANY } from './login-failures.js';
import type { Keys } from './member-keys.js';

const LOGIN_TIMEOUT_MS = 20_000;
const KEEPALIVE_MS = 15_000;
/** A server that shows a URL and is then silent for this long is waiting for a person. */
const SILENCE_AFTER_URL_MS = 4_000;
const MAX_HEARD_CHARS = 4_096;

export interface Handshake {
  client: Client;
  /** The key that the server showed, whether or not it was accepted. */
  shown: HostKey | undefined;
  /** Whether the server proved that it holds that key. */
  proved: boolean;
  /** Whether it is a server for POSIX shells, and has not said that this key's command is forced. */
  mayRunShell(): Promise<boolean>;
  /** Whether it has said so by now. */
  saysForced(): boolean;
  saysWindows: boolean;
  /** Whether the server hung up over an offer, so that another may still work on a new connection. */
  cutShort: boolean;
  /** Set unless the login succeeded. */
  failure: ReacherError | undefined;
}

/** Logs in over a socket. With a `pin`, nothing is sent to a server that shows another key. */
export async function handshake(
  sock: Link,
  account: Account & { keys: Keys },
  offers: Offers,
  pin: HostKey | undefined,
): Promise<Handshake> {
  const { default: ssh2 } = await import('ssh2');
  const { login: username, keys } = account;
  const client = new ssh2.Client();
  let offer: Offer | undefined;
  let cutShort = false;
  let shown: HostKey | undefined;
  const heard: Heard = { opening: '', proved: false, banner: '', methods: [], partly: false };
  let isForced = false;
  let silence: NodeJS.Timeout | undefined;

  const listen = (bytes: Buffer): void => {
    heard.opening = (heard.opening + bytes.toString('latin1')).slice(0, MAX_HEARD_CHARS);
  };

  const failure = await new Promise<ReacherError | undefined>((settle) => {
    const fail = (why?: string): void => {
      // A server that does not know certificates may hang up on one.
      const hungUp = offer?.isCertificate ? !/timed out/i.test(why ?? '') : TOO_MANY.test(why ?? '');
      cutShort ||= offer !== undefined && hungUp;
      offer = undefined;
      settle(loginFailure(account, keys, heard, why));
    };
    client
      .on('handshake', () => {
        heard.proved = true;
      })
      .on('banner', (banner) => {
        heard.banner = (heard.banner + banner).slice(-MAX_HEARD_CHARS);
        const url = /https?:\/\/[!-~]{1,500}/.exec(banner)?.[0];
        if (!url) return;
        clearTimeout(silence);
        silence = setTimeout(() => settle(loginPending(account, url)), SILENCE_AFTER_URL_MS);
      })
      .on('ready', () => settle(undefined))
      .on('error', (error) => {
        sock.destroy();
        fail(error.level === 'client-authentication' ? undefined : error.message);
      })
      .on('close', () => fail('it closed the connection'))
      .connect({
        sock,
        username,
        readyTimeout: LOGIN_TIMEOUT_MS,
        keepaliveInterval: KEEPALIVE_MS,
        algorithms: algorithmsFor(account.machine, pin),
        // It must not be async: ssh2 takes any promise for a yes. It runs again at each rekeying.
        hostVerifier(blob: Buffer): boolean {
          const key = describeKey(blob);
          shown ??= key;
          return key.fingerprint === (pin ?? shown).fingerprint;
        },
        authHandler(left, partly, next) {
          heard.methods = left ?? [];
          heard.partly ||= Boolean(partly);
          // It has answered, so the URL was part of an ordinary notice.
          clearTimeout(silence);
          // This is the first round. Tailscale SSH takes `none`, which other servers do not count as a try.
          if (!left) return next({ type: 'none', username });
          offer = offers.take();
          if (offer) offer.make(client, next);
          else fail();
        },
      });
    onChannelError(client, () => sock.destroy());
    // ssh2 has paused the socket by now, so listening takes nothing from it.
    sock.prependListener('data', listen);
    // OpenSSH names a key's options in a debug message, for which ssh2 has no event.
    protocolOf(client)._handlers.DEBUG = (_protocol, _display, text): void => {
      isForced ||= /key options:.* command\b|^Forced command/.test(text);
    };
  });
  sock.off('data', listen);
  clearTimeout(silence);

  async function mayRunShell(): Promise<boolean> {
    if (!/^SSH-[\d.]+-(OpenSSH(?!_for_Windows)|dropbear|Tailscale)/m.test(heard.opening)) return false;
    // The message about a forced command follows the login, so it has come once this request with no effect is answered.
    if (isConnected(sock)) await new Promise((resolve) => client.unforwardIn('', 0, resolve));
    return !isForced;
  }
  return {
    client,
    shown,
    proved: heard.proved,
    mayRunShell,
    saysForced: () => isForced,
    saysWindows: /^SSH-.*Windows/m.test(heard.opening),
    cutShort,
    failure,
  };
}
