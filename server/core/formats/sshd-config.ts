export const AUTHORITY_FILE = '/etc/ssh/reacher_ca.pub';
export const WINDOWS_AUTHORITY_FILE = 'C:/ProgramData/ssh/reacher_ca.pub';

/** What ends an sshd_config so that the team's certificates open one login, and no other. */
export function sshdLines(login: string, file = AUTHORITY_FILE): string {
  return `Match User ${/[\s#]/.test(login) ? `"${login}"` : login}\n  TrustedUserCAKeys ${file}`;
}
