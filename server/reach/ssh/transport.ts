import type { Client } from 'ssh2';
import { ReacherError } from '../../core/errors.js';
import type { HostKey, MachineId } from '../../core/host.js';
import type { Member } from '../../core/member.js';
import type { PinStore } from '../../core/ports/ssh.js';
import type { Guard } from '../../net/guard.js';
import type { Link, Relay } from '../../net/relay.js';
import { connectThrough, type Endpoint, isOnTailnet } from '../../net/socks.js';
import type { Account } from './accounts.js';
import { handshake } from './handshake.js';
import type { SigningKey } from './login/authority.js';
import { createOffers, type Offers } from './login/offers.js';
import { dialFailure } from './login-failures.js';
import { type Machine, wayTo } from './machines.js';
import type { Keys } from './member-keys.js';
import { CutShort, createSparing } from './refusals.js';

/** Who logs in where. */
export interface Login extends Account {
  member: Member;
  keys: Keys;
  /** Set at a bastion, where nothing is run. */
  forwardsOnly?: boolean;
}

interface Pinned {
  id: MachineId;
  fingerprint: string | undefined;
}

/** Logged in, to a host whose key is pinned. */
export interface Transport {
  client: Client;
  socket: Link;
  /** The pin of each machine on the way, as it stood at the login. */
  pinned: readonly Pinned[];
  mayRunShell(): Promise<boolean>;
  /** Whether the host may start a command of its own choosing, whatever it is sent. */
  isForced(): boolean;
  close(): void;
}

export type Connect = (login: Login) => Promise<Transport>;

/** A bastion as one member's relay. */
export type RelayAt = (bastion: Machine, member: Member, keysOf: () => Promise<Keys>) => Relay;

export interface ConnectDependencies {
  guard: Guard;
  relayAt: RelayAt;
  pins: PinStore;
  /** The keys that sign certificates now. */
  authorities(): Promise<SigningKey[]>;
  /** The SOCKS5 port of a userspace tailscaled. */
  proxy: Endpoint | undefined;
}

export function createConnect({ guard, relayAt, pins, authorities, proxy }: ConnectDependencies): Connect {
  async function dial(login: Login): Promise<Link> {
    const { via, address: host, port, bastion } = login.machine;
    if (bastion)
      return guard.connectFrom(
        relayAt(bastion, login.member, async () => login.keys),
        { host, port, allowPrivate: true },
      );
    if (proxy && (via === 'tailnet' || isOnTailnet(host))) return connectThrough(guard, proxy, { host, port });
    return guard.connect({ host, port, allowPrivate: true });
  }

  const pinOf = async ({ id }: Machine): Promise<Pinned> => ({ id, fingerprint: (await pins.pinned(id))?.fingerprint });

  async function logIn(login: Login, offers: Offers): Promise<Transport> {
    const { machine, member } = login;
    const earlier = await pins.pinned(machine.id);
    const socket = await dial(login).catch((error: unknown) => Promise.reject(dialFailure(login, error)));
    socket.on('error', () => socket.destroy());
    try {
      const { client, shown, proved, cutShort, failure, ...server } = await handshake(socket, login, offers, earlier);
      const pin = earlier ?? (shown && proved ? await pins.pinFirst(machine.id, shown, member) : undefined);
      if (pin && shown && pin.fingerprint !== shown.fingerprint) {
        await pins.noteOffered(machine.id, shown);
        throw keyChanged(machine, pin, shown);
      }
      if (earlier && proved) await pins.noteOffered(machine.id, null);
      if (cutShort && offers.left > 0) throw new CutShort();
      if (failure || !pin) throw failure ?? new Error('The login succeeded without a host key');
      if (machine.osAssumed && server.saysWindows) throw unknownWindows(machine);
      const close = (): void => {
        client.end();
        socket.destroySoon();
      };
      const hops = await Promise.all(wayTo(machine).slice(0, -1).map(pinOf));
      const pinned = [...hops, { id: machine.id, fingerprint: pin.fingerprint }];
      return { client, socket, pinned, mayRunShell: server.mayRunShell, isForced: server.saysForced, close };
    } catch (error) {
      socket.destroy();
      throw error;
    }
  }

  const sparing = createSparing();
  const offersTo = createOffers();
  return async (login) => {
    const { machine, member, keys } = login;
    const who = JSON.stringify([machine.id, login.login, keys.map(({ fingerprint }) => fingerprint)]);
    const subject = { email: member.email, login: login.login, forwardsOnly: login.forwardsOnly };
    const offers = offersTo(machine.endpoint, subject, await authorities(), keys);
    for (let isFirst = true; ; isFirst = false) {
      try {
        const transport = await sparing(machine.endpoint, who, () => logIn(login, offers));
        if (!isFirst) offers.favourLatest();
        return transport;
      } catch (error) {
        if (!(error instanceof CutShort)) throw error;
      }
    }
  };
}

/** Whether every key on the way is still the one that is pinned. */
export async function isStillPinned({ pinned }: Transport, pins: PinStore): Promise<boolean> {
  const now = await Promise.all(pinned.map(({ id }) => pins.pinned(id)));
  return now.every((pin, index) => pin && pin.fingerprint === pinned[index]?.fingerprint);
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
