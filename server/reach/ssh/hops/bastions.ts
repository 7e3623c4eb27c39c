import { ReacherError } from '../../../core/errors.js';
import type { Member } from '../../../core/member.js';
import type { Link, Relay } from '../../../net/relay.js';
import type { Endpoint } from '../../../net/socks.js';
import { dropIfSilent, isConnected } from '../liveness.js';
import { type Machine, wayTo } from '../machines.js';
import type { Keys } from '../member-keys.js';
import { HANDSHAKES_PER_ENDPOINT, IDLE_MS, poolKeyOf } from '../pool.js';
import {
  type Connect,
  type ConnectDependencies,
  createConnect,
  isStillPinned,
  type Login,
  type RelayAt,
  type Transport,
} from '../transport.js';
import { createTurns } from '../waiting.js';
import { acknowledgeAtOnce, forward } from './forward.js';

export interface Bastions {
  /** Logs in to a machine, through its bastions if it has any. */
  connect: Connect;
  relayAt: RelayAt;
  close(): void;
}

/** A member's one connection to a bastion, which carries all that they send through it and never opens a session. */
interface Shared {
  transport: Promise<Transport>;
  users: number;
  idle?: NodeJS.Timeout;
}

export function createBastions(dependencies: Omit<ConnectDependencies, 'relayAt'>): Bastions {
  const current = new Map<string, Shared>();
  const open = new Set<Transport>();
  const handshakes = createTurns(HANDSHAKES_PER_ENDPOINT);
  const connect = createConnect({ ...dependencies, relayAt });
  let closed = false;

  async function logIn(login: Login): Promise<Transport> {
    const endTurn = await handshakes(login.machine.endpoint);
    const transport = await connect(login).finally(endTurn);
    acknowledgeAtOnce(transport);
    open.add(transport);
    transport.socket.once('close', () => open.delete(transport));
    if (closed) transport.close();
    return transport;
  }

  /** It takes no new users, and closes when its last one has gone. */
  function retire(key: string, shared: Shared): void {
    if (current.get(key) === shared) current.delete(key);
    clearTimeout(shared.idle);
    if (shared.users > 0) return;
    shared.transport.then(
      (transport) => transport.close(),
      () => {},
    );
  }

  function leave(key: string, shared: Shared): void {
    if (--shared.users > 0) return;
    if (current.get(key) === shared) shared.idle = setTimeout(() => retire(key, shared), IDLE_MS).unref();
    else retire(key, shared);
  }

  /** Resolves to undefined when the connection turns out to be of no more use. */
  async function attempt(login: Login, to: Endpoint): Promise<Link | undefined> {
    const key = poolKeyOf(login);
    const earlier = current.get(key);
    const shared = earlier ?? { transport: logIn(login), users: 0 };
    current.set(key, shared);
    shared.users += 1;
    clearTimeout(shared.idle);
    let link: Link | undefined;
    try {
      const transport = await shared.transport.catch((error: unknown) => {
        retire(key, shared);
        throw atHop(login.machine, error);
      });
      if (earlier) ping(transport);
      const isUsable = !earlier || (await isStillPinned(transport, dependencies.pins));
      link = isUsable ? await forward(login.machine.host, transport, to) : undefined;
      if (!link) retire(key, shared);
      return link?.once('close', () => leave(key, shared));
    } finally {
      if (!link) leave(key, shared);
    }
  }

  function relayAt(machine: Machine, member: Member, keysOf: () => Promise<Keys>): Relay {
    return {
      addresses: wayTo(machine).map(({ address }) => address),
      async open(host, port) {
        const login: Login = { machine, login: loginAt(machine), member, keys: await keysOf(), forwardsOnly: true };
        const link = (await attempt(login, { host, port })) ?? (await attempt(login, { host, port }));
        if (link) return link;
        throw atHop(machine, new ReacherError('unreachable', 'it closed the connection after the login'));
      },
    };
  }

  return {
    connect,
    relayAt,
    close() {
      closed = true;
      for (const transport of open) transport.close();
    },
  };
}

/** A bastion may rightly be slow to dial, so it is also sent a request with no effect, which it answers at once. */
function ping({ client, socket }: Transport): void {
  if (!isConnected(socket)) return;
  client.unforwardIn('', 0, () => {});
  dropIfSilent(socket);
}

function loginAt(machine: Machine): string {
  if (machine.defaultLogin) return machine.defaultLogin;
  const hint = `An admin can set one with: reacher host edit ${machine.host} --login USER`;
  throw atHop(machine, new ReacherError('not_configured', 'no login is set for it', { hint }));
}

/** Names the hop that failed, unless one nearer to us is named already. */
function atHop({ host }: Machine, error: unknown): unknown {
  if (!(error instanceof ReacherError) || error.fields?.hop) return error;
  const { code, message, hint, fields } = error;
  return new ReacherError(code, `The hop ${host} failed: ${message}`, { hint, fields: { ...fields, hop: host } });
}
