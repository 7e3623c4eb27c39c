import { type ErrorCode, ReacherError } from '../../../core/errors.js';

const IN_PLACE = 'To write it in place, which is not atomic, use the command `tee PATH`, with stdin or file.';
const OTHER_LOGIN = 'Pass another user, or use a command with sudo.';
export const READ_AGAIN = 'Read it again, and make the change on what it holds now.';

/** What each word that a script gives up with means, to follow the file's name. */
const FAILURES: Record<string, [ErrorCode, string, string?]> = {
  no_sum: ['not_configured', 'cannot be checked: the host has no sha256sum, shasum, sha256 or openssl', 'Use command.'],
  bad_link: ['not_found', 'is a link that cannot be followed'],
  odd_name: ['invalid_input', 'leads to a name that has a line break, or is not UTF-8', 'Use command.'],
  directory: ['invalid_input', 'is a directory', 'List it with the command ls.'],
  no_directory: ['not_found', 'is in a directory that does not exist, or that this login cannot enter'],
  special: ['invalid_input', 'is a device, a pipe or a socket', 'Use command.'],
  unreadable: ['forbidden', 'cannot be read by this login', OTHER_LOGIN],
  unwritable: ['forbidden', 'cannot be written by this login', OTHER_LOGIN],
  closed_directory: ['forbidden', 'is in a directory where this login can create no file', IN_PLACE],
  linked: ['conflict', 'has further hard links, which a new copy would not have', IN_PLACE],
  other_owner: ['forbidden', 'has an owner or rights that this login cannot give a new copy', IN_PLACE],
  not_stored: ['command_failed', 'could not be stored', 'The disk may be full.'],
  damaged: ['connection_lost', 'did not arrive with the right checksum', 'Try again.'],
  changed: ['conflict', 'has changed since that revision', READ_AGAIN],
  moved: ['conflict', 'now leads to another place than when it was read', READ_AGAIN],
  exists: ['conflict', 'exists already', 'To replace it, read it and pass its revision.'],
  not_renamed: ['command_failed', 'could not be replaced, as happens when it is a mount point', IN_PLACE],
};

/** `name` is such as `/etc/hosts on web-1`. */
export function fileFailure(word: string, name: string, stderr = ''): ReacherError {
  const [code, clause, next] = (Object.hasOwn(FAILURES, word) && FAILURES[word]) || ['command_failed', 'failed'];
  const fields = { stderr: stderr.slice(-1_000) || undefined };
  return new ReacherError(code, `${name} ${clause}`, { hint: `Nothing was changed. ${next ?? ''}`.trim(), fields });
}
