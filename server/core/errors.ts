/** Callers branch on these, so a released code keeps its meaning. */
export type ErrorCode =
  | 'invalid_input'
  | 'invalid_setting'
  | 'not_found'
  | 'conflict'
  | 'unauthenticated'
  | 'forbidden'
  | 'rate_limited'
  | 'busy'
  | 'too_large'
  | 'denied'
  | 'paused'
  | 'domain_not_allowed'
  | 'approval_required'
  | 'approval_denied'
  | 'cursor_expired'
  | 'credential_missing'
  | 'not_configured'
  | 'address_refused'
  | 'dns_failed'
  | 'connection_refused'
  | 'connection_lost'
  | 'unreachable'
  | 'http_error'
  | 'timeout'
  | 'cancelled'
  | 'unavailable'
  | 'internal'
  | 'tls_failed'
  | 'too_many_redirects'
  | 'bad_reply'
  | 'token_refused'
  | 'reconnect_required'
  | 'credential_rejected'
  | 'github_refused'
  | 'holds_secret'
  | 'command_failed'
  | 'host_key_changed'
  | 'login_failed'
  | 'login_pending'
  | 'handshake_failed'
  | 'job_stopped'
  | 'page_gone'
  | 'browser_failed'
  | 'secret_refused';

interface Extras {
  /** The next step, in the user's words. */
  hint?: string;
  /** Further fields of the failed result. */
  fields?: Record<string, unknown>;
  cause?: unknown;
}

/** A failure that we expected. Its message is shown to the user; any other error's is not. */
export class ReacherError extends Error {
  readonly code: ErrorCode;
  readonly hint: string | undefined;
  readonly fields: Record<string, unknown>;

  constructor(code: ErrorCode, message: string, { hint, fields = {}, cause }: Extras = {}) {
    super(message, { cause });
    this.name = 'ReacherError';
    this.code = code;
    this.hint = hint;
    this.fields = fields;
  }
}

/** The `code` of a Node, undici or Postgres error. */
export function systemCode(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

const HTTP_STATUS: Partial<Record<ErrorCode, 401 | 403 | 404 | 409 | 413 | 429 | 500 | 503>> = {
  unauthenticated: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  too_large: 413,
  rate_limited: 429,
  internal: 500,
  busy: 503,
  unavailable: 503,
};

export function httpStatusOf(error: ReacherError): 400 | NonNullable<(typeof HTTP_STATUS)[ErrorCode]> {
  return HTTP_STATUS[error.code] ?? 400;
}

/** An error's stack and nothing else: its other fields, and a failed query's message, may quote secrets. */
export function loggable(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if ('params' in error) return loggable(error.cause);
  const own = error.stack ?? error.message;
  return error.cause === undefined ? own : `${own}\nCaused by: ${loggable(error.cause)}`;
}
