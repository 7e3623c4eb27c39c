import { messageOf, ReacherError, systemCode } from '../core/errors.js';

/** By Node's and OpenSSL's error codes. The first match wins. */
const HINTS: [code: RegExp, hint: string][] = [
  [/WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG/, 'That port does not speak TLS: check the port, or use http://.'],
  [/CERT_HAS_EXPIRED/, "The server's certificate has expired, and its owner must renew it."],
  [/CERT_NOT_YET_VALID/, "The certificate is not valid yet: check the clock of Reacher's server."],
  [/ALTNAME_INVALID/, 'The certificate is for another name: use one that it lists.'],
  [
    /SELF_SIGNED|UNABLE_TO_(GET|VERIFY)/,
    'The server leaves out an intermediate certificate, or its authority is a private one, which an admin can add with REACHER_CA_FILE.',
  ],
  [/CERTIFICATE_REQUIRED|BAD_CERTIFICATE/, 'The server wants a client certificate, which Reacher does not have.'],
  [/PROTOCOL_VERSION|UNSUPPORTED_PROTOCOL|LEGACY_RENEG|KEY_TOO_SMALL/, "The server's TLS is too old to be safe."],
  [
    /HANDSHAKE_FAILURE|UNRECOGNIZED_NAME/,
    'The server does not serve that name, shares no cipher, or wants a client certificate.',
  ],
  [/ECONNRESET/, 'The server, or a firewall before it, hung up during the handshake.'],
];

export function tlsFailure(hostname: string, cause: unknown): ReacherError {
  // OpenSSL's own message is a line of its source code, with the reason in the middle.
  const why = cause instanceof Error && 'library' in cause && 'reason' in cause ? cause.reason : messageOf(cause);
  const hint = HINTS.find(([code]) => code.test(systemCode(cause) ?? ''))?.[1];
  return new ReacherError('tls_failed', `TLS with ${hostname} failed: ${why}`, { hint, cause });
}
