import { errors } from 'undici';
import { type ErrorCode, messageOf, ReacherError, systemCode } from '../../../core/errors.js';
import { MAX_HEADER_BYTES } from '../../../net/agents.js';
import { tlsFailure } from '../../../net/tls-failure.js';

const DIAL_HINTS: Partial<Record<ErrorCode, string>> = {
  dns_failed: "Check the spelling. The name is looked up on Reacher's server, which may not know an internal one.",
  connection_refused: 'Nothing listens there: check the port, and that the service is running.',
  unreachable: "The host is down, or a firewall stands between it and Reacher's server.",
};

/** How far an exchange had come when it failed. */
interface Progress {
  origin: string;
  /** Set once the reply's head has arrived. */
  status: number | undefined;
  mayHaveWritten: boolean;
}

/** Names a failed exchange, keeping its status if it had one, and saying so if a write may have happened. */
export function nameFailure(cause: unknown, { origin, status, mayHaveWritten }: Progress): ReacherError {
  const error = asNamedError(cause, origin);
  const { code, message, hint, fields } = error;
  if (status !== undefined) {
    const step = mayHaveWritten
      ? `The API answered ${status} and only its body is lost: do not repeat a write for it.`
      : hint;
    return new ReacherError(code, message, { hint: step, fields: { ...fields, status }, cause });
  }
  if (!mayHaveWritten) return error;
  return new ReacherError(code, `${message}. The request was sent, so its outcome is unknown`, {
    hint: 'Check whether it took effect before sending it again.',
    fields: { outcome: 'unknown' },
    cause,
  });
}

export function asNamedError(cause: unknown, origin: string): ReacherError {
  const isPartway = cause instanceof ReacherError && 'bytes_received' in cause.fields;
  if (isTimeout(cause) && !isPartway) return new ReacherError('timeout', `${origin} did not answer in time`);
  if (cause instanceof ReacherError) return withDialHint(cause);
  if (cause instanceof errors.HeadersOverflowError) {
    return new ReacherError('too_large', `${origin} sent more than ${MAX_HEADER_BYTES / 1024} KB of headers`);
  }
  if (cause instanceof errors.HTTPParserError) {
    const isOtherProtocol = /Expected HTTP\//.test(cause.message);
    return new ReacherError('bad_reply', `${origin} did not answer in valid HTTP: ${cause.message}`, {
      hint: isOtherProtocol ? 'Check the scheme and the port.' : 'The fault is at the server or a proxy before it.',
    });
  }
  if (systemCode(cause)?.startsWith('ERR_SSL_')) return tlsFailure(new URL(origin).hostname, cause);
  if (cause instanceof errors.InvalidArgumentError) {
    return new ReacherError('invalid_input', `The request cannot be sent: ${cause.message}`);
  }
  const why = messageOf(cause) || systemCode(cause);
  return new ReacherError('connection_lost', `The connection to ${origin} was lost (${why})`, { cause });
}

function withDialHint(error: ReacherError): ReacherError {
  const { code, message, hint, fields, cause } = error;
  const step = systemCode(cause) === 'EAI_AGAIN' ? 'The name server did not answer: try again.' : DIAL_HINTS[code];
  return hint || !step ? error : new ReacherError(code, message, { hint: step, fields, cause });
}

export function isTimeout(cause: unknown): boolean {
  if (cause instanceof ReacherError) return cause.code === 'timeout';
  return cause instanceof Error && cause.name.endsWith('TimeoutError');
}
