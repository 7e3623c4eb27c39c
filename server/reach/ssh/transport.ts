import type { Socket } from 'node:net';
import type { Client } from 'ssh2';
import { ReacherError } from '../../core/errors.js';
import type { HostKey } from '../../core/host.js';
import type { Member } from '../../core/member.js';
import type { PinStore } from '../../core/ports/ssh.js';
import type { Guard } from '../../net/guard.js';
import { connectThrough, type Endpoint, isOnTailnet } from '../../net/socks.js';
import type { Account } from './accounts.js';
import { handshake } from './handshake.js';
import { dialFailure } from './login-failures.js';
import type { Machine } from './machines.js';
import type { Keys } from './member-keys.js';
import { createSparing } from './refusals.js';

/** Who logs in where. */
export interface Login extends Account {
  member: Member;
  keys: Keys;
}

/** Logged in, to a host whose key is pinned. */
export interface Transport {
  client: Client;
  socket: Socket;
  fingerprint: string;
  mayRunShell(): Promise<boolean>;
  close(): void;
}

export type Connect = (login: Login) => Promise<Transport>;

interface Dependencies {
  guard: Guard;
  pins: PinStore;
  /** The SOCKS5 port of a userspace tailscaled. */
  proxy: Endpoint | undefined;
}

export function createConnect({ guard, pins, proxy }: Dependencies): Connect {
  async function dial({ via, address: host, port, bastion }: Machine): Promise<Socket> {
    // From here, the same address may be another machine.
    if (bastion)
      throw new ReacherError('not_configured', `It is reached through ${bastion}, and Reacher dials no hops`);
    if (proxy && (via === 'tailnet' || isOnTailnet(host))) return connectThrough(guard, proxy, { host, port });
    return guard.connect({ host, port, allowPrivate: true });
  }

  async function logIn(login: Login): Promise<Transport> {
    const { machine, member, keys } = login;
    const earlier = await pins.pinned(machine.id);
    const socket = await dial(machine).catch((error: unknown) => Promise.reject(dialFailure(login, error)));
    socket.on('error', () => socket.destroy());
    try {
      const { client, shown, proved, mayRunShell, saysWindows, failure } = await handshake(
        socket,
        login,
        keys,
        earlier,
      );
      const pin = earlier ?? (shown && proved ? await pins.pinFirst(machine.id, shown, member) : undefined);
      if (pin && shown && pin.fingerprint !== shown.fingerprint) {
        await pins.noteOffered(machine.id, shown);
        throw keyChanged(machine, pin, shown);
      }
      if (failure || !pin) throw failure ?? new Error('The login succeeded without a host key');
      if (machine.osAssumed && saysWindows) throw unknownWindows(machine);
      const close = (): void => {
        client.end();
        socket.destroySoon();
      };
      return { client, socket, fingerprint: pin.fingerprint, mayRunShell, close };
    } catch (error) {
      socket.destroy();
      throw error;
    }
  }

  const sparing = createSparing();
  return (login) => {
    const { machine, keys } = login;
    const who = JSON.stringify([machine.id, login.login, keys.map(({ fingerprint }) => fingerprint)]);
    return sparing(`${machine.address}:${machine.port}`, who, () => logIn(login));
  };
}

/** The rules have read the command as bash would, and cmd would read it otherwise. */
function unknownWindows({ host, address }: Machine): ReacherError {
  return new ReacherError('not_configured', `${host} runs Windows, which the tailnet's list does not say`, {
    hint: `Nothing was run. An admin can register it: reacher host add ${host} --address ${address} --os windows`,
  });
}

function keyChanged({ host }: Machine, pin: HostKey, shown: HostKey): ReacherError {
  const message = `The host key of ${host} has changed: ${pin.fingerprint} is pinned, but it showed ${shown.fingerprint}`;
  return new ReacherError('host_key_changed', message, {
    hint:
      'Nothing was run: this may be another machine. An admin who has checked the new key on the host itself can ' +
      `accept it in the console, or with: reacher host accept ${host} ${shown.fingerprint}`,
    fields: { pinned: pin.fingerprint, offered: shown.fingerprint },
  });
}
