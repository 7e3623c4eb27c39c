import { type ErrorCode, ReacherError } from '../../../core/errors.js';
import type { Visit } from './loading.js';

type Wording = [said: RegExp, code: ErrorCode, message: string, hint?: string];

const LOOK = 'See what the page has with: snapshot -i. Its refs reach into frames; a selector needs: frame @REF';

/** agent-browser's own advice names flags and commands that we do not offer. `$1` is the pattern's group. */
const AGENT_BROWSER: Wording[] = [
  [/^Element not found: xpath=\/\/body\/\/\*\[normalize/, 'command_failed', 'No element shows that text', LOOK],
  [/^(No element at index .*)\. Verify/s, 'command_failed', '$1', LOOK],
  [/^Element not found: (.*)\. Verify/s, 'command_failed', 'No element matches $1', LOOK],
  [/^(No element found .*)\. Verify/s, 'command_failed', '$1', LOOK],
  [
    /^(?:Unknown|Stale) ref\W+(e\d+)/i,
    'command_failed',
    'The ref @$1 is not on this page',
    'Get new refs with: snapshot -i',
  ],
  [
    /^Frame not found/,
    'command_failed',
    'That is not a frame that a selector can enter',
    'Use its ref from: snapshot -i',
  ],
  [/No dialog is showing/, 'command_failed', 'No dialog is open', 'An alert is accepted by itself.'],
  [/^Tab (.*) not found/, 'command_failed', 'There is no tab $1', 'See them with: tab list'],
  [/^tab_gone/, 'command_failed', 'The tab has closed', 'See the others with: tab list'],
  [
    /^page_wedged|no response came back/,
    'timeout',
    'The page does not answer, so the outcome is unknown',
    'Use: tab close',
  ],
  [/^CDP error \(.*?\): (.*)/s, 'command_failed', 'The browser says: $1'],
];

const NETWORK: Wording[] = [
  [
    /CERT_AUTHORITY_INVALID/,
    'tls_failed',
    'its certificate is from an unknown authority',
    'An admin can add the authority with REACHER_CA_FILE.',
  ],
  [/CERT_DATE_INVALID/, 'tls_failed', 'its certificate has expired or is not valid yet'],
  [
    /CERT_COMMON_NAME_INVALID/,
    'tls_failed',
    'its certificate is for another name',
    'Open it by the name that it was made for.',
  ],
  [/CLIENT_AUTH/, 'tls_failed', 'it demands a client certificate, which the browser does not have'],
  [
    /SSL_PROTOCOL_ERROR/,
    'tls_failed',
    'it does not speak TLS on that port',
    'If it is plain HTTP, write http:// before it.',
  ],
  [/CERT|SSL/, 'tls_failed', 'no secure connection could be made'],
  [
    /TOO_MANY_REDIRECTS/,
    'too_many_redirects',
    'it redirects in a circle',
    'If stale cookies are the cause, close forgets them.',
  ],
  [/UNSAFE_PORT/, 'address_refused', 'Chromium opens no page on that port', 'fetch_external has no such limit.'],
  [
    /EMPTY_RESPONSE|CONNECTION_(?:RESET|CLOSED)|CONTENT_LENGTH|CHUNKED/,
    'connection_lost',
    'the connection ended before a page arrived',
  ],
  [/HTTP_RESPONSE_CODE_FAILURE|INVALID_RESPONSE|INVALID_AUTH/, 'http_error', 'it answered with an error and no page'],
  [/ABORTED/, 'command_failed', 'it answered with no page, so the tab stays where it was'],
];

function worded(
  table: readonly Wording[],
  said: string,
): { code: ErrorCode; message: string; hint?: string } | undefined {
  for (const [pattern, code, message, hint] of table) {
    const found = pattern.exec(said);
    if (found) return { code, message: message.replace('$1', () => found[1] ?? ''), hint };
  }
  return undefined;
}

export function fromAgentBrowser(said: string): ReacherError {
  const {
    code = 'command_failed',
    message = said.replaceAll('`agent-browser ', '`'),
    hint,
  } = worded(AGENT_BROWSER, said) ?? {};
  return new ReacherError(code, message, { hint });
}

export function notLoaded(url: string, { error = '', status }: Partial<Visit> = {}): ReacherError {
  const { code = 'command_failed', message, hint } = worded(NETWORK, error) ?? {};
  const details = [status && `HTTP ${status}`, error.replace('net::', '')].filter(Boolean).join(', ');
  const cause = `${message ? `: ${message}` : ''}${details && ` (${details})`}`;
  return new ReacherError(code, `${url} could not be loaded${cause}`, { hint });
}

/** An action that would not, or did not, take effect. */
export function notDone(message: string, hint?: string): ReacherError {
  return new ReacherError('command_failed', message, { hint });
}

export function dialogOpen(): ReacherError {
  return notDone('A dialog is open', 'Use: dialog accept, or dialog dismiss');
}

export function stillWaiting(): ReacherError {
  return new ReacherError('timeout', 'The tab has asked for its next page, and the site has not answered yet', {
    hint: 'Do not send a form again. Wait on with: get url. To give up: open URL',
  });
}
