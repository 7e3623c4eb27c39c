import { errors } from 'undici';
import { messageOf, ReacherError, systemCode } from '../../core/errors.js';

/** How far an exchange had come when it failed. */
interface Progress {
  origin: string;
  /** Set once the reply's head has arrived. */
  status: number | undefined;
  mayHaveWritten: boolean;
}

/** Names a failed exchange, keeping its status if it had one, and saying so if a write may have happened. */
export function nameFailure(cause: unknown, { origin, status, mayHaveWritten }: Progress): ReacherError {
  const error = named(cause, origin);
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

function named(cause: unknown, origin: string): ReacherError {
  if (isTimeout(cause)) return new ReacherError('timeout', `${origin} did not answer in time`);
  if (cause instanceof ReacherError) return cause;
  if (cause instanceof errors.HTTPParserError || cause instanceof errors.HeadersOverflowError) {
    return new ReacherError('bad_reply', `${origin} did not answer in valid HTTP: ${cause.message}`, {
      hint: 'Check the scheme and the port.',
    });
  }
  if (cause instanceof errors.InvalidArgumentError) {
    return new ReacherError('invalid_input', `The request cannot be sent: ${cause.message}`);
  }
  const why = messageOf(cause) || systemCode(cause);
  return new ReacherError('connection_lost', `The connection to ${origin} was lost (${why})`, { cause });
}

function isTimeout(cause: unknown): boolean {
  if (cause instanceof ReacherError) return cause.code === 'timeout';
  return cause instanceof Error && cause.name.endsWith('TimeoutError');
}
