import { randomBytes } from 'node:crypto';
import type { Client } from 'ssh2';
import { newSigningKey, type SigningKey } from './authority.js';
import { protocolOf, sendMessage, strings, uint32 } from './packets.js';

const TYPE = 'ssh-ed25519-cert-v01@openssh.com';
const FOR_A_USER = 1;
const USERAUTH_REQUEST = 50;
/** Either way from now, since the host's clock may be off. It is checked only at the login. */
const VALID_SECONDS = 5 * 60;

/** Options are pairs of a name and its data, sorted by name. */
const TERMS = {
  runs: { critical: strings(), extensions: strings('permit-pty', '', 'permit-user-rc', '') },
  forwards: { critical: strings('force-command', strings('false')), extensions: strings('permit-port-forwarding', '') },
};

export interface Subject {
  /** What the host's log names. */
  email: string;
  login: string;
  forwardsOnly?: boolean;
}

/** A certificate for one login, in the format of OpenSSH's PROTOCOL.certkeys. */
export function certify(authority: SigningKey, key: SigningKey, { email, login, forwardsOnly }: Subject): Buffer {
  const now = Math.floor(Date.now() / 1000);
  const { critical, extensions } = forwardsOnly ? TERMS.forwards : TERMS.runs;
  const [nonce, serial, reserved] = [randomBytes(32), randomBytes(8), ''];
  const signed = Buffer.concat([
    strings(TYPE, nonce, key.point),
    serial,
    uint32(FOR_A_USER),
    strings(email, strings(login)),
    ...[now - VALID_SECONDS, now + VALID_SECONDS].flatMap((time) => [uint32(0), uint32(time)]),
    strings(critical, extensions, reserved, authority.blob),
  ]);
  return Buffer.concat([signed, strings(authority.sign(signed))]);
}

/**
 * Asks to log in with a certificate (RFC 4252, section 7), which ssh2 cannot do. It handles the answer as that to any
 * other request. The certified key signs this one request and is then forgotten, so nobody can use the certificate again.
 */
export function offerCertificate(client: Client, authority: SigningKey, subject: Subject): void {
  const key = newSigningKey();
  const request = Buffer.concat([
    Buffer.of(USERAUTH_REQUEST),
    strings(subject.login, 'ssh-connection', 'publickey'),
    Buffer.of(1),
    strings(TYPE, certify(authority, key, subject)),
  ]);
  const { _kex, _authsQueue } = protocolOf(client);
  _authsQueue.push('publickey');
  sendMessage(client, Buffer.concat([request, strings(key.sign(Buffer.concat([strings(_kex.sessionID), request])))]));
}
