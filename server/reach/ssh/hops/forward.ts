import { Duplex } from 'node:stream';
import type { ClientChannel } from 'ssh2';
import { ReacherError } from '../../../core/errors.js';
import { CONNECT_TIMEOUT_MS } from '../../../net/dial.js';
import type { Link } from '../../../net/relay.js';
import type { Endpoint } from '../../../net/socks.js';
import { isConnected } from '../liveness.js';
import { sendMessage, strings } from '../login/packets.js';
import type { Transport } from '../transport.js';

/** RFC 4254, section 5.1. */
const CONNECT_FAILED = 2;
/** RFC 4253, section 11.2. */
const IGNORE = Buffer.concat([Buffer.of(2), strings('')]);

/**
 * OpenSSH turns Nagle's algorithm off only when a session starts. So a bastion holds back a second small packet until
 * the first is acknowledged, which TCP puts off for 40 ms unless it has something to send. This gives it something.
 */
export function acknowledgeAtOnce({ client, socket }: Transport): void {
  let isDue = false;
  socket.on('data', () => {
    if (isDue) return;
    isDue = true;
    setImmediate(() => {
      isDue = false;
      if (isConnected(socket)) sendMessage(client, IGNORE);
    });
  });
}

/** Has a bastion dial for us. Resolves to undefined when the connection to the bastion itself has been lost. */
export function forward(bastion: string, { client, socket }: Transport, to: Endpoint): Promise<Link | undefined> {
  if (!isConnected(socket)) return Promise.resolve(undefined);
  return new Promise((resolve, reject) => {
    let isLate = false;
    const timer = setTimeout(() => {
      isLate = true;
      reject(notReached(bastion, to, `no answer in ${CONNECT_TIMEOUT_MS / 1000} s`));
    }, CONNECT_TIMEOUT_MS);
    client.forwardOut('127.0.0.1', 0, to.host, to.port, (error, channel) => {
      clearTimeout(timer);
      if (!error) return isLate ? void channel.resume().close() : resolve(linkOver(channel));
      if (!('reason' in error)) return resolve(undefined);
      const why = error.message.replace(/^.*?failure: |\p{C}/gu, '').slice(0, 200);
      reject(error.reason === CONNECT_FAILED ? notReached(bastion, to, why) : notForwarded(bastion, to));
    });
  });
}

/** ssh2's channel is not a whole stream: destroying it ends nothing until the other side agrees. */
function linkOver(channel: ClientChannel): Link {
  const stream = new Duplex({
    allowHalfOpen: false,
    read: () => void channel.resume(),
    write: (bytes, _encoding, done) => void channel.write(bytes, done),
    final: (done) => void channel.end(done),
    destroy(error, done) {
      channel.removeAllListeners('data').resume().destroy();
      done(error);
    },
  });
  const link = Object.assign(stream, { bytesRead: 0, destroySoon: () => void stream.end(() => stream.destroy()) });
  channel
    .on('data', (bytes: Buffer) => {
      link.bytesRead += bytes.length;
      if (!link.push(bytes)) channel.pause();
    })
    .on('end', () => link.push(null));
  return link.on('end', () => link.destroy()).on('error', () => link.destroy());
}

function notReached(bastion: string, { host, port }: Endpoint, why: string): ReacherError {
  const message = `${host}:${port} cannot be reached from ${bastion} (${why})`;
  if (/refused/i.test(why)) {
    return new ReacherError('connection_refused', message, {
      hint: `Nothing listens there, as ${bastion} sees it: check the port, and that the service runs.`,
    });
  }
  if (/name|resol/i.test(why)) {
    return new ReacherError('dns_failed', message, { hint: `The name must resolve on ${bastion}.` });
  }
  return new ReacherError('unreachable', message, {
    hint: `Check that it is up, and that its firewall lets ${bastion} in on port ${port}.`,
  });
}

function notForwarded(bastion: string, { host, port }: Endpoint): ReacherError {
  return new ReacherError('unreachable', `${bastion} refuses to forward to ${host}:${port}`, {
    hint:
      `An admin of ${bastion} can allow it: see AllowTcpForwarding, DisableForwarding and PermitOpen in its ` +
      'sshd_config, and restrict, no-port-forwarding or permitopen on the key.',
    fields: { hop: bastion },
  });
}
